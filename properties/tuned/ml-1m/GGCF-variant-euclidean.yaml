model: GGCF
variant: euclidean
reg_weight: 0.07732
