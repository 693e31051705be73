reg_weight: 0.0  # RecBole applies it to normalised layers; weight_decay takes its place.

learning_rate: 0.004
weight_decay: 1.0e-6
train_batch_size: auto
eval_step: auto
stopping_step: auto
eval_batch_size: 8388608
