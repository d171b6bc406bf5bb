defaults:
  - _scale_space

_target_: stbench.detectors.motion.Cuboids
threshold: 6.0e-5
