model: NGCF
n_layers: 4
learning_rate: 0.006972
weight_decay: 7.58e-07
message_dropout: 0.0
