embedding_size: 64
margin: 2.0
distortion_weight: 0.1
init_std: 0.01

learning_rate: 0.0015
train_batch_size: auto
stopping_step: 30
eval_batch_size: 8388608
