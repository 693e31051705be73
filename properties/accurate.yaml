# For large, sparse data, when accuracy matters more than time: --config_files accurate.yaml
# Chosen on a tenth of the training pairs of Gowalla and Yelp2018.

model: GGCFPlus
embedding_size: 128
temperature: 0.115
history_exponent: 0.15
popularity_exponent: 0.75
prior_weight: 0.6
