model: HyperML
learning_rate: 0.0009057
margin: 2.082
distortion_weight: 0.05055
