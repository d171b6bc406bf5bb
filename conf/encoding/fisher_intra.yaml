defaults:
  - fisher
  - _self_

components: 62
positions: y  # up and down mean the same in all footage; left, right and time do not
intra: true
