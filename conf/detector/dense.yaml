defaults:
  - _scale_space
  - _self_

_target_: stbench.detectors.dense.Dense
spacing: 3  # in sigmas and taus, so 3D SIFT's patches overlap by half
budget: null  # the whole grid; a budget widens the spacing
