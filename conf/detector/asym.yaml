defaults:
  - _scale_space

_target_: stbench.detectors.motion.Asymmetric
threshold: 1.0e-4
