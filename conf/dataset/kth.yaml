defaults:
  - _on_disk
  - _self_

_target_: stbench.datasets.kth.kth
root: ${oc.env:STBENCH_DATA,data}/kth
unit: video  # or sequence: a frame range of 00sequences.txt
