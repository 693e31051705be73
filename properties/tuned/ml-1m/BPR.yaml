model: BPR
learning_rate: 0.002739
weight_decay: 1.189e-06
