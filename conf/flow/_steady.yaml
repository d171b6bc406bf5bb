_target_: stbench.flow.camera.Steadied
tolerance: 0.5  # pixels a frame; flow further than this from the camera's motion is foreground
