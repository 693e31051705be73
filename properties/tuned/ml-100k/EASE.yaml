model: EASE
reg_weight: 447.9
