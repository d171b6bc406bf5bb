defaults:
  - _scale_space

_target_: stbench.detectors.structure.Hessian
threshold: 1.0e-5
