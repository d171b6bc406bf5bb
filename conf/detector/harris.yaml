defaults:
  - _scale_space

_target_: stbench.detectors.structure.Harris
threshold: 1.0e-16
k: 0.0005
