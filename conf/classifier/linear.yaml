defaults:
  - _svm

_target_: stbench.classifiers.svm.LinearSvm
