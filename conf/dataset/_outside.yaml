# The base of a dataset from outside the package; see docs/extending.md.
defaults:
  - _resampling
  - _own_clips
  - _self_

_target_: stbench.datasets.outside.outside
function:
  _target_: ???
  _partial_: true
name: ${.function._target_}
cache_dir: ${cache_dir}
