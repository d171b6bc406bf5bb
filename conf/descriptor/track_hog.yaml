defaults:
  - hog
  - _tracks
