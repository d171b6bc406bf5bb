# What suits long recordings.
defaults:
  - override /method@_global_.method: best
  - override /vocabulary@_global_.vocabulary: quick

scale: null
max_side: 120
max_fps: 12.5
snippet: 12  # frames that a pretrained network describes at once
