# @package _global_
# The detector by descriptor grid of Wang et al. 2009. Shabani et al. 2012 report its scales: one
# for cuboids, twelve for Harris. The scales' values and all else are unverified; see docs/reports.md.
defaults:
  - override /vocabulary: quick
  - override /classifier: chi2
  - override /flow: dis
  - override /scales: wang2009

vocabulary:
  sizes: [4000]

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: kth,ucf_sports10,hollywood
      detector: harris,cuboids,hessian,dense
      descriptor: hog3d,hoghof,hog,hof,cuboid
