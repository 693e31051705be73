model: GGCF
variant: hyperbolic
reg_weight: 0.03866
