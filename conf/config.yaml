defaults:
  - _self_
  - detector: asym
  - scales: paper
  - descriptor: sift3d
  - flow: brox
  - guidance: none
  - encoding: bow
  - vocabulary: paper
  - classifier: rbf
  - protocol: own
  - parallel: local
  # These come last because they may choose from the groups above.
  - method: bow
  - dataset: synthetic
  - experiment: null
  - override hydra/job_logging: none

seed: 0
density: null  # points a frame for whichever detector is chosen, whatever its threshold
n_jobs: null  # all cores, as far as the memory allows
cache_dir: ${stbench.cache_dir:}  # $STBENCH_CACHE, else the user's cache folder
cache_limit: ${stbench.cache_limit:}  # in gigabytes: $STBENCH_CACHE_LIMIT, else 20
features: null  # a file or folder of another program's features, in place of detector and descriptor
progress: true  # show bars
timeline:
  step: null  # seconds; null takes it from the lengths of the training bouts or clips
  window: null  # the same
  context: true  # on recordings, join each window with those before and after it
report:
  frames: true  # the run's page shows frames of misclassified clips; false for private footage

hydra:
  output_subdir: null  # results.json holds the config
  job:
    name: stbench
    chdir: false
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
  sweep:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
