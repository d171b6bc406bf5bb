_target_: stbench.datasets.redealing.Splits
repeats: 21
folds: 3  # a split tests one in this many of the groups
seed: ${seed}
