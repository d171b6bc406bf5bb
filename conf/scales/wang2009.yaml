# Twelve pairs for Harris, one for cuboids, and the usual nine for any other detector.
sigmas: ${oc.select:scales.by_detector.${stbench.class_name:${detector._target_}}.sigmas,${.usual}}
taus: ${oc.select:scales.by_detector.${stbench.class_name:${detector._target_}}.taus,${.usual}}
usual: [2.0, 2.8284271247461903, 4.0]
by_detector:
  Harris:
    sigmas: [2.0, 2.8284271247461903, 4.0, 5.656854249492381, 8.0, 11.313708498984761]
    taus: [1.4142135623730951, 2.0]
  Cuboids: {sigmas: [2.0], taus: [4.0]}
