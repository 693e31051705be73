model: BPR
learning_rate: 0.005753
weight_decay: 2.485e-05
