# @package _global_
# Table 1 of Shabani et al. 2012, with dense sampling beside the five detectors.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: kth,ucf_sports9,ucf_sports10,hollywood
      detector: harris,hessian,klt,cuboids,asym,dense
