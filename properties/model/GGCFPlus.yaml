# Over GGCF.yaml. This recipe is ours, not the paper's; docs/model.md explains it.
embedding_size: auto
n_layers: 2
cosine: true
distance: auto
popularity_exponent: 0.75
prior_weight: auto
trend_weight: auto
recency_weight: auto
recency_half_life: auto

loss_type: CE
history_exponent: 0.4
temperature: auto
reg_weight: 0

init_std: 0.02
init_rounds: 3
init_lambda: 1.0

learning_rate: 0.01
warmup_epochs: 10
epochs: 100
eval_step: 10
stopping_step: 1
