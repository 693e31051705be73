# GGCF as its paper trains it: recbole-ggcf train --config_files paper.yaml

model: GGCF

# Stated by the paper.
embedding_size: 64
n_layers: 3
loss_type: BPR
temperature: 1.0
hyperbolic_reg_weight: ~  # One L2 weight for both tables.
scalar_lr_ratio: 1.0      # One learning rate for all parameters.

# Our choice, within the ranges that the paper reportedly searched.
learning_rate: 0.01
reg_weight: 0.001

# Our choice; the paper gives no initial values.
init_std: 0.03
init_beta: 0.1
init_lambda: 1.0
