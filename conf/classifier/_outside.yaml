# The base of any scikit-learn classifier; see docs/extending.md.
_target_: stbench.classifiers.outside.OutsideClassifier
estimator:
  _target_: ???
