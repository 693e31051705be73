learning_rate: 0.003
weight_decay: 1.2e-6
train_batch_size: auto
stopping_step: 30
eval_batch_size: 8388608
