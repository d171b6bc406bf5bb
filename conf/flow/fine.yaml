_target_: stbench.flow.dis.FineDis
stride: 6  # between patches of 8 pixels
iterations: 6  # of gradient descent, for each patch
least_change: 4  # grey levels; flow is computed only around what changes more. null: everywhere
