_target_: stbench.flow.brox.Brox
smoothness: 4.0  # the weights of the energy's three terms
brightness: 0.1666667
gradient: 1.6666667
blur: 0.6  # of the frames, in pixels
factor: 0.95  # between levels of the pyramid; at 0.8 or less fast motion is lost
coarsest: 25  # the pyramid ends before a side is this short
linearisations: 5  # fixed-point iterations a level
sweeps: 25  # over-relaxation sweeps a linearisation
relaxation: 1.6
