model: LightGCN
n_layers: 2
learning_rate: 0.0141
reg_weight: 0.001263
