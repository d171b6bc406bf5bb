# @package _global_
# Four methods, with all training clips and with 1 and 3 a class. Give it a dataset.
defaults:
  - override /vocabulary: quick

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      method: bow,best,pretrained,fused
      protocol: own,shots,three_shots
