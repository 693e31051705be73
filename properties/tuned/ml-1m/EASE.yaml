model: EASE
reg_weight: 1099.0
