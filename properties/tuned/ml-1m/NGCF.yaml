model: NGCF
n_layers: 1
learning_rate: 0.00503
weight_decay: 6.22e-06
message_dropout: 0.1
