# @package _global_
descriptor:
  _target_: stbench.descriptors.cuboid.Cuboid
  width: 7  # in sigmas
  duration: 7  # in taus
  smoothing: 0.5  # in sigmas and taus: half the step between samples
  samples: 7  # along each side

# Learned from the training clips, in front of whichever encoding is chosen.
pca:
  _target_: stbench.encoding.pca.Reduced
  encoder: ${encoding}
  components: 100
