defaults:
  - hof
  - _tracks
