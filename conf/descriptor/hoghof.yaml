defaults:
  - hof
  - _self_

_target_: stbench.descriptors.cells.HogHof
