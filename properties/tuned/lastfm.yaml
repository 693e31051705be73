# What our searches chose on lastfm. docs/settings.md says where each entry applies.

GGCF:
  model: GGCF
  n_layers: 3
  learning_rate: 0.001639
  reg_weight: 0.03439
  init_lambda: 0.413

GGCF-n_layers-1:
  model: GGCF
  n_layers: 1
  reg_weight: 0.2751

GGCF-n_layers-2:
  model: GGCF
  n_layers: 2
  reg_weight: 0.1376

GGCF-n_layers-4:
  model: GGCF
  n_layers: 4
  reg_weight: 0.01719

GGCF-variant-euclidean:
  model: GGCF
  variant: euclidean
  reg_weight: 0.03439

GGCF-variant-hyperbolic:
  model: GGCF
  variant: hyperbolic
  reg_weight: 0.008597

GGCF-variant-no_interaction:
  model: GGCF
  variant: no_interaction
  reg_weight: 0.03439

LightGCN:
  model: LightGCN
  n_layers: 4
  learning_rate: 0.02685
  reg_weight: 0.0002458

LightGCN-embedding_size-128:
  model: LightGCN
  embedding_size: 128
  reg_weight: 0.0002458

NGCF:
  model: NGCF
  n_layers: 4
  learning_rate: 0.006972
  weight_decay: 7.58e-07
  message_dropout: 0.0

BPR:
  model: BPR
  learning_rate: 0.004521
  weight_decay: 4.874e-06

HyperML:
  model: HyperML
  learning_rate: 0.005024
  margin: 3.558
  distortion_weight: 0.07215

EASE:
  model: EASE
  reg_weight: 64.33

paper:
  model: GGCF
  embedding_size: 64
  n_layers: 3
  temperature: 1.0
  hyperbolic_reg_weight: null
  scalar_lr_ratio: 1.0
  learning_rate: 0.004019
  reg_weight: 0.0002249
  init_std: 0.03
  init_beta: 0.1
  init_lambda: 1.0
