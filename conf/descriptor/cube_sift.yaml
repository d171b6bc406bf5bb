_target_: stbench.descriptors.cube_sift.CubeSift
smoothing: 1.0
clip: 0.2
