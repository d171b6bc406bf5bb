grouping: names  # for clips with no group: by names, else neighbours; or neighbours; or none
folds: 5  # where there is neither a split nor groups
seed: ${seed}
scale: null  # null takes the clips' usual size and rate for whichever is not set, up to these:
max_side: 200
max_fps: 30
