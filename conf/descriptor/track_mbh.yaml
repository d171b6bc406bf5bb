defaults:
  - mbh
  - _tracks
