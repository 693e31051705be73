reg_weight: 500.0
eval_batch_size: 8388608
