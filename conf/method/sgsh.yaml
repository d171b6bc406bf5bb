# @package _global_
# Abdulmunem, Lai and Sun 2016: `sh` on the salient part of the frames that have one.
defaults:
  - sh
  - override /guidance: saliency
