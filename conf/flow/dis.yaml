_target_: stbench.descriptors.flow.Dis
preset: medium  # or fast, ultrafast
