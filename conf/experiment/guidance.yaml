# @package _global_
# Saliency guidance in front of each of the five detectors.
defaults:
  - override /vocabulary: quick

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: kth,ucf_sports10
      detector: harris,hessian,klt,cuboids,asym
      guidance: none,saliency
