model: GGCF
n_layers: 4
reg_weight: 0.03866
