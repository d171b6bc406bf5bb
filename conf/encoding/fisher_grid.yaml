defaults:
  - _grid
  - fisher@encoder
  - _self_

norm: 2
