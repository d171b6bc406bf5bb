defaults:
  - _svm

_target_: stbench.classifiers.svm.RbfSvm
gammas: [1, 0.5, 2, 0.25, 4, 0.125]  # times 1 / the mean distance between training clips
