# What our searches chose on ml-1m. docs/settings.md says where each entry applies.

GGCF:
  model: GGCF
  n_layers: 3
  learning_rate: 0.00237
  reg_weight: 0.07732
  init_lambda: 0.8394

GGCF-n_layers-1:
  model: GGCF
  n_layers: 1
  reg_weight: 0.3093

GGCF-n_layers-2:
  model: GGCF
  n_layers: 2
  reg_weight: 0.1546

GGCF-n_layers-4:
  model: GGCF
  n_layers: 4
  reg_weight: 0.03866

GGCF-variant-euclidean:
  model: GGCF
  variant: euclidean
  reg_weight: 0.07732

GGCF-variant-hyperbolic:
  model: GGCF
  variant: hyperbolic
  reg_weight: 0.03866

GGCF-variant-no_interaction:
  model: GGCF
  variant: no_interaction
  reg_weight: 0.07732

LightGCN:
  model: LightGCN
  n_layers: 3
  learning_rate: 0.02364
  reg_weight: 0.0007772

LightGCN-embedding_size-128:
  model: LightGCN
  embedding_size: 128
  reg_weight: 0.0007772

NGCF:
  model: NGCF
  n_layers: 1
  learning_rate: 0.00503
  weight_decay: 6.22e-06
  message_dropout: 0.1

BPR:
  model: BPR
  learning_rate: 0.002739
  weight_decay: 1.189e-06

HyperML:
  model: HyperML
  learning_rate: 0.004096
  margin: 0.8061
  distortion_weight: 0.3264

EASE:
  model: EASE
  reg_weight: 1099.0

paper:
  model: GGCF
  embedding_size: 64
  n_layers: 3
  temperature: 1.0
  hyperbolic_reg_weight: null
  scalar_lr_ratio: 1.0
  learning_rate: 0.009749
  reg_weight: 0.001029
  init_std: 0.03
  init_beta: 0.1
  init_lambda: 1.0
