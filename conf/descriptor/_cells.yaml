# The layout of Laptev et al. 2008.
width: 18  # in sigmas
duration: 8  # in taus
cells: 3  # along x and along y
steps: 2  # along time
bins: 4  # or 8
norm: l2  # or root
block: 2  # cells' edges are rounded to this many pixels
side: null  # shrink frames whose shorter side is longer than this
track: null  # with ${flow}, the patch follows the point
