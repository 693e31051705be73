n_layers: 3
reg_weight: auto
require_pow: true

learning_rate: 0.024
train_batch_size: auto
eval_step: auto
stopping_step: auto
eval_batch_size: 8388608
