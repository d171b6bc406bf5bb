# @package _global_
# Histograms of motion along short tracks, as Fisher vectors. See docs/beyond.md.
defaults:
  - /descriptor@method.channels.mbh.descriptor: track_mbh
  - /descriptor@method.channels.hof.descriptor: track_hof
  - _self_
  - override /detector: moving
  - override /scales: tracks
  - override /flow: fine_steady
  - override /encoding: fisher_actor
  - override /classifier: ridge

detector:
  budget: 60
vocabulary:
  sample: 30000

method:
  mirrored: auto  # unless the training clips' classes differ by left and right; or true, false
  positions: actor  # or frame
  channels:
    mbh:
      detector: ${detector}
      encoder:
        _target_: stbench.encoding.wrapper.Weighted
        encoder: ${encoding}
        weight: 3
      mirrored: ${method.mirrored}
      positions: ${method.positions}
    hof:
      detector: ${detector}
      encoder: ${encoding}
      mirrored: ${method.mirrored}
      positions: ${method.positions}
