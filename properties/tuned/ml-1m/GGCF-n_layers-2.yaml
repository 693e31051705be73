model: GGCF
n_layers: 2
reg_weight: 0.1546
