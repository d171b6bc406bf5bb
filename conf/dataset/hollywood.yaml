defaults:
  - _on_disk
  - _self_

_target_: stbench.datasets.hollywood.hollywood
root: ${oc.env:STBENCH_DATA,data}/hollywood
