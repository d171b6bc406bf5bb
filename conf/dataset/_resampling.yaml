scale: 1.0  # resize by this factor
height: null  # or to this many rows
side: null  # or until the shorter side has this many pixels
fps: null  # drop or repeat frames for a common rate
