defaults:
  - shots
  - _self_

shots: 3
