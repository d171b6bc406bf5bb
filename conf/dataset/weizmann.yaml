defaults:
  - _on_disk
  - _self_

_target_: stbench.datasets.weizmann.weizmann
root: ${oc.env:STBENCH_DATA,data}/weizmann
