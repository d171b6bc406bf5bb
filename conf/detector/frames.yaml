_target_: stbench.detectors.frames.EachFrame
