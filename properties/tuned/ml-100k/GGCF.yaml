model: GGCF
n_layers: 3
learning_rate: 0.005334
reg_weight: 0.159
init_lambda: 0.7003
