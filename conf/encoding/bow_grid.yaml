defaults:
  - _grid
  - bow@encoder
  - _self_

norm: 1
