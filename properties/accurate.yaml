# For large, sparse data, when accuracy matters more than time: --config_files accurate.yaml
# Chosen on the last tenth of each user's training pairs, in Gowalla and Yelp2018.

model: GGCFPlus
embedding_size: 128
softmax_items: 12288
temperature: 0.125
history_exponent: 0.3
