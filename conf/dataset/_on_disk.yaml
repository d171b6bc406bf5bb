defaults:
  - _resampling
  - _self_

allow_partial: false  # run with clips missing; the result is marked as partial
