embedding_size: 64
margin: 2.0
distortion_weight: 0.1
init_std: 0.01

learning_rate: 0.0015
train_batch_size: auto
eval_step: auto
stopping_step: auto
eval_batch_size: 8388608
