embedding_size: 64
margin: 1.0
distortion_weight: 0.5
init_std: 0.01

learning_rate: 0.01
train_batch_size: auto
stopping_step: 30
eval_batch_size: 8388608
