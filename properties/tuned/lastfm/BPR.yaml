model: BPR
learning_rate: 0.004521
weight_decay: 4.874e-06
