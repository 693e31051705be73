train_batch_size: auto
stopping_step: 30
eval_batch_size: 8388608
