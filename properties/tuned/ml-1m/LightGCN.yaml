model: LightGCN
n_layers: 3
learning_rate: 0.02364
reg_weight: 0.0007772
