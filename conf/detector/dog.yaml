_target_: stbench.detectors.dog.DifferenceOfGaussians
contrast: 0.04  # divided by layers, the least difference of Gaussians at a point
edge_ratio: 10.0  # the largest ratio of principal curvatures
layers: 3  # scales an octave
tau: 2.0  # given to the points, for descriptors whose length in time follows it
