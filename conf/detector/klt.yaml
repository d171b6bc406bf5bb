defaults:
  - _scale_space

_target_: stbench.detectors.structure.Klt
threshold: 3.0e-7
