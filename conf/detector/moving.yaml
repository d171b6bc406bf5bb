defaults:
  - _scale_space
  - _self_

_target_: stbench.detectors.moving.Moving
flow: ${flow}
threshold: 0.008  # change of brightness a frame: two grey levels, about the noise of compression
still: 0.1  # pixels a frame; slower flow is noise
side: 200  # shrink frames whose shorter side is longer than this
