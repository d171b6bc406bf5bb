defaults:
  - _cells
  - _self_

_target_: stbench.descriptors.cells.Hof
flow: ${flow}
still: 0.4  # pixels a frame; slower flow votes for the last bin
