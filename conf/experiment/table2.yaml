# @package _global_
# Table 2 of Shabani et al. 2012: the asymmetric detector against published methods.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: kth,ucf_sports9,ucf_sports10,hollywood
