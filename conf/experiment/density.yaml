# @package _global_
# Accuracy against points a frame, for the five detectors and dense sampling.
defaults:
  - override /vocabulary: quick

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: kth,ucf_sports10
      detector: harris,hessian,klt,cuboids,asym,dense
      density: 2,8,32
