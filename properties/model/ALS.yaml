embedding_size: 128
reg_weight: 100.0
confidence: 10.0
iterations: 15

eval_batch_size: 8388608
