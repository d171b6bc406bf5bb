defaults:
  - splits
  - _self_

_target_: stbench.datasets.redealing.Shots
shots: 1  # training clips a class
