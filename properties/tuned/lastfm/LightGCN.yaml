model: LightGCN
n_layers: 4
learning_rate: 0.02685
reg_weight: 0.0002458
