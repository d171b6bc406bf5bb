# @package _global_
# Shabani, Clausi and Zelek 2012: one detector, one descriptor, one encoding.
method:
  channels:
    local:
      detector: ${detector}
      descriptor: ${descriptor}
      encoder: ${oc.select:pca,${encoding}}  # descriptor=cuboid puts PCA in front
