# @package _global_
# A frozen network's embedding of each clip. It needs the extra stbench[pretrained].
defaults:
  - bow
  - override /detector: snippets
  - override /descriptor: pretrained
  - override /encoding: mean
  - override /classifier: ridge
