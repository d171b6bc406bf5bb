scale: 1.0  # resize by this factor
height: null  # or resize every clip to this many rows
fps: null  # drop or repeat frames for a common rate
