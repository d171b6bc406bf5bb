_target_: stbench.encoding.grid.Grid
grids: [[1, 1, 1], [2, 1, 1], [1, 3, 1]]  # cells along t, y and x: the whole, two halves, three bands
