model: EASE
reg_weight: 64.33
