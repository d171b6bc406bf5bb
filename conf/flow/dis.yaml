_target_: stbench.flow.dis.Dis
preset: medium  # or fast, ultrafast
