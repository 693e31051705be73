embedding_size: 64
n_layers: 3
variant: full
loss_type: BPR
temperature: 0.1
reg_weight: 0.01
hyperbolic_reg_weight: ~

init_std: 0.03
init_beta: 0.1
init_lambda: 1.0

learning_rate: 0.01
scalar_lr_ratio: 0.01
train_batch_size: auto
epochs: 300
stopping_step: 20
eval_batch_size: 8388608
