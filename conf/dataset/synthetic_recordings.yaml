defaults:
  - _resampling
  - _long
  - _self_

_target_: stbench.datasets.synthetic.synthetic_recordings
cache_dir: ${cache_dir}
seed: ${seed}
subjects: 6
seconds: 40  # at least, for each subject
size: [72, 96]  # height and width
