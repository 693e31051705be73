model: GGCF
n_layers: 1
reg_weight: 0.3093
