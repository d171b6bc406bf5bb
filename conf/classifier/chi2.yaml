defaults:
  - rbf

_target_: stbench.classifiers.svm.ChiSquaredSvm
