defaults:
  - _on_disk
  - _self_

_target_: stbench.datasets.hmdb51.hmdb51
root: ${oc.env:STBENCH_DATA,data}/hmdb51
split: 1  # 1, 2 or 3
