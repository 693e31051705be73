eval_batch_size: 8388608
