model: HyperML
learning_rate: 0.004096
margin: 0.8061
distortion_weight: 0.3264
