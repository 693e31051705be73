embedding_size: 64
n_layers: 3
variant: full
cosine: false
distance: false
start_radius: auto
popularity_exponent: 0
prior_weight: ~
trend_weight: 0
recency_weight: 0
recency_half_life: 10

loss_type: BPR
softmax_items: auto
history_exponent: 0
temperature: 0.01
reg_weight: auto
hyperbolic_reg_weight: ~

init_std: 0.005
init_rounds: 0
init_beta: 0.1
init_lambda: 0.8

learning_rate: 0.0025
warmup_epochs: 0
scalar_lr_ratio: 0.01
train_batch_size: auto
epochs: 300
eval_step: auto
stopping_step: auto
eval_batch_size: 8388608
