# The layout of dense trajectories (Wang et al. 2013).
width: 8
duration: 6
cells: 2
steps: 3
bins: 8
norm: root
block: 4
side: ${oc.select:detector.side,null}
track: ${oc.select:flow.flow,${flow}}  # a track follows the picture, camera motion included
