_target_: stbench.datasets.redealing.KFold
folds: 5
seed: ${seed}
