# What our searches chose on ml-100k. docs/settings.md says where each entry applies.

GGCF:
  model: GGCF
  n_layers: 3
  learning_rate: 0.005334
  reg_weight: 0.159
  init_lambda: 0.7003

GGCF-n_layers-1:
  model: GGCF
  n_layers: 1
  reg_weight: 0.636

GGCF-n_layers-2:
  model: GGCF
  n_layers: 2
  reg_weight: 0.318

GGCF-n_layers-4:
  model: GGCF
  n_layers: 4
  reg_weight: 0.0795

GGCF-variant-euclidean:
  model: GGCF
  variant: euclidean
  reg_weight: 0.159

GGCF-variant-hyperbolic:
  model: GGCF
  variant: hyperbolic
  reg_weight: 0.0795

GGCF-variant-no_interaction:
  model: GGCF
  variant: no_interaction
  reg_weight: 0.159

LightGCN:
  model: LightGCN
  n_layers: 2
  learning_rate: 0.0141
  reg_weight: 0.001263

LightGCN-embedding_size-128:
  model: LightGCN
  embedding_size: 128
  reg_weight: 0.002526

NGCF:
  model: NGCF
  n_layers: 4
  learning_rate: 0.006972
  weight_decay: 7.58e-07
  message_dropout: 0.0

BPR:
  model: BPR
  learning_rate: 0.005753
  weight_decay: 2.485e-05

HyperML:
  model: HyperML
  learning_rate: 0.0009057
  margin: 2.082
  distortion_weight: 0.05055

EASE:
  model: EASE
  reg_weight: 447.9

paper:
  model: GGCF
  embedding_size: 64
  n_layers: 3
  temperature: 1.0
  hyperbolic_reg_weight: null
  scalar_lr_ratio: 1.0
  learning_rate: 0.003412
  reg_weight: 0.005457
  init_std: 0.03
  init_beta: 0.1
  init_lambda: 1.0
