reg_weight: 0.0  # RecBole penalises normalised layers with it; weight_decay takes its place.
train_batch_size: auto
stopping_step: 30
eval_batch_size: 8388608
