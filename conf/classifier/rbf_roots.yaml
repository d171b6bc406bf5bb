defaults:
  - rbf_scaled
  - _self_

roots: true
unit_range: false
