n_layers: 3
reg_weight: 0.00078
require_pow: true

learning_rate: 0.024
train_batch_size: auto
stopping_step: 30
eval_batch_size: 8388608
