model: GGCF
n_layers: 3
learning_rate: 0.001639
reg_weight: 0.03439
init_lambda: 0.413
