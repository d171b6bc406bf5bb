_target_: stbench.guidance.motion.MotionGuidance
share: 0.2  # of the clip's typical peak of change; more than this is foreground
least: 0.5  # grey levels
blur: 3.0  # pixels
margin: 8  # flow and Lowe's points are computed this far around the foreground; null for everywhere
