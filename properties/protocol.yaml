# What every model gets through our commands, on top of RecBole's own defaults.
# docs/settings.md explains each key.

# Data
data_file: ~
valid_file: ~
test_file: ~
columns: ~
item_file: ~
item_columns: ~
format: ~
delimiter: ~
quotes: ~
sheet: ~
time_format: ~
encoding: ~
min_rating: ~
min_interactions: ~
split: ~
test_from: ~
load_col: {inter: [user_id, item_id]}

# Training
start_from: ~
threads: ~
final_fit: auto
nproc: 1
world_size: -1
group_offset: 0
ip: localhost
port: 5678

# Evaluation
metrics: [Recall, NDCG, MRR, Hit, Precision]
topk: [10, 20]
valid_metric: NDCG@10
valid_users: 10000
test_users: 100000
tail_ratio: ~
eval_batch_size: 131072
