# The base of a detector from outside the package; see docs/extending.md.
defaults:
  - _scale_space

_target_: stbench.detectors.outside.OutsideDetector
function:
  _target_: ???
  _partial_: true
threshold: 0
support: 10  # how many standard deviations around a voxel the function looks
