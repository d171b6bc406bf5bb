# @package _global_
# The detector by descriptor grid of Wang et al. 2009: 4,000 words and a chi-squared SVM.
defaults:
  - override /vocabulary: quick
  - override /classifier: chi2
  - override /flow: dis

vocabulary:
  sizes: [4000]

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: kth,ucf_sports10,hollywood
      detector: harris,cuboids,hessian,dense
      descriptor: hog3d,hoghof,hog,hof,cuboid
