# For positions relative to the actor, and for few training clips.
defaults:
  - fisher_intra
  - _self_

positions: yx
shrink: 0.4
