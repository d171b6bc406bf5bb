defaults:
  - _cells
  - _self_

_target_: stbench.descriptors.cells.Hog
