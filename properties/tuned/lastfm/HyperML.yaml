model: HyperML
learning_rate: 0.005024
margin: 3.558
distortion_weight: 0.07215
