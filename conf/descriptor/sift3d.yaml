_target_: stbench.descriptors.sift3d.Sift3d
smoothing: 1.0
clip: 0.2
