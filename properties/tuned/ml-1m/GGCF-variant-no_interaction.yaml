model: GGCF
variant: no_interaction
reg_weight: 0.07732
