defaults:
  - _cells
  - _self_

_target_: stbench.descriptors.cells.Mbh
flow: ${flow}
bins: 8
