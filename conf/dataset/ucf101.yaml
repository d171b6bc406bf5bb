defaults:
  - _on_disk
  - _self_

_target_: stbench.datasets.ucf101.ucf101
root: ${oc.env:STBENCH_DATA,data}/ucf101
split: 1  # 1, 2 or 3
