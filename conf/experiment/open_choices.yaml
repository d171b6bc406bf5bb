# @package _global_
# What the choices that the 2012 paper leaves open are worth on UCF Sports.
defaults:
  - override /vocabulary: quick
  - override /dataset: ucf_sports10

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset.leak: false,true
      classifier: rbf,rbf_scaled,rbf_roots,chi2
