defaults:
  - _resampling
  - _self_
  - override /vocabulary@_global_.vocabulary: quick

_target_: stbench.datasets.synthetic.synthetic
cache_dir: ${cache_dir}
seed: ${seed}
subjects: 10
takes: 2  # clips of each subject doing each action
frames: 40
size: [72, 96]  # height and width
