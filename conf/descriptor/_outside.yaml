# The base of a descriptor from outside the package; see docs/extending.md.
_target_: stbench.descriptors.outside.OutsideDescriptor
function:
  _target_: ???
  _partial_: true
width: 6  # in sigmas, as for 3D SIFT
duration: 6  # in taus
smoothing: 0.25  # in sigmas and taus: half the step between samples
samples: 12  # along each side
