# @package _global_
# `best` joined with `pretrained`.
defaults:
  - best
  - /detector@method.channels.network.detector: snippets
  - /encoding@method.channels.network.encoder.encoder: mean
  - _self_
  - override /descriptor: pretrained

method:
  channels:
    network:
      descriptor: ${descriptor}
      encoder:
        _target_: stbench.encoding.wrapper.Weighted
        weight: 1.5  # the other channels have 4 together
