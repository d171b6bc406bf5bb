# @package _global_
# Abdulmunem et al. 2016: Tables 1, 4 and 5, Figures 7 and 8, and the speed-up.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: kth,ucf_sports10
      method: sh,sgsh
