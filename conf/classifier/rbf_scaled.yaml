defaults:
  - rbf@classifier
  - _self_

_target_: stbench.classifiers.rescaled.Rescaled
roots: false
unit_range: true  # each word spans [0, 1] over the training clips
