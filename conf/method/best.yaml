# @package _global_
# Histograms along short tracks, and the scene's texture, as Fisher vectors. See docs/beyond.md.
defaults:
  - /descriptor@method.channels.mbh.descriptor: track_mbh
  - /descriptor@method.channels.hof.descriptor: track_hof
  - /descriptor@method.channels.hog.descriptor: track_hog
  - /descriptor@method.channels.scene.descriptor: hog
  - /detector@method.channels.scene.detector: dense
  - _self_
  - override /detector: moving
  - override /scales: tracks
  - override /flow: fine_steady
  - override /encoding: fisher_intra
  - override /classifier: ridge

detector:
  budget: 60

method:
  mirrored: true
  channels:
    mbh:
      detector: ${detector}
      encoder:
        _target_: stbench.encoding.wrapper.Weighted
        encoder: ${encoding}
        weight: 3  # as much as the other channels together
      mirrored: ${method.mirrored}
    hof:
      detector: ${detector}
      encoder: ${encoding}
      mirrored: ${method.mirrored}
    hog:
      detector: ${detector}
      encoder: ${encoding}
      mirrored: ${method.mirrored}
    scene:  # SIFT's layout on small patches of single frames
      detector: {sigmas: [2.0], taus: [2.0], budget: 60}
      descriptor: {width: 8, duration: 0, cells: 4, steps: 1, bins: 8, norm: root}
      encoder: ${encoding}
      mirrored: ${method.mirrored}
