model: GGCF
n_layers: 3
learning_rate: 0.00237
reg_weight: 0.07732
init_lambda: 0.8394
