# @package _global_
# Abdulmunem, Lai and Sun 2016, without guidance: 3D SIFT at Lowe's points, and a HOOF a frame.
defaults:
  - bow  # the local channel
  - /detector@method.channels.global.detector: frames
  - /descriptor@method.channels.global.descriptor: hoof
  - /encoding@method.channels.global.encoder: bow
  - _self_
  - override /detector: dog
  - override /descriptor: cube_sift
  - override /vocabulary: quick

method:
  joined: by_counts  # the two histograms of counts are divided by their one sum
  channels:
    global:
      encoder:
        sizes: [2000]
        vectors_per_word: 4  # a small dataset keeps too few frames for so many words
