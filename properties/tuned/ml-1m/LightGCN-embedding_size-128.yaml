model: LightGCN
embedding_size: 128
reg_weight: 0.0007772
