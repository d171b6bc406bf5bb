_target_: stbench.descriptors.hog3d.Hog3d
width: 8  # in sigmas
duration: 6  # in taus
smoothing: 0.33  # in sigmas and taus: half the step between samples
cells: 4  # along x and along y
steps: 3  # along time
samples: 3  # along each side of a cell
clip: 0.25
