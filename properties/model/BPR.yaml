learning_rate: 0.003
weight_decay: 1.2e-6
train_batch_size: auto
eval_step: auto
stopping_step: auto
eval_batch_size: 8388608
