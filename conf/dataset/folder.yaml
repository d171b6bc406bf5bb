defaults:
  - _own
  - _self_

_target_: stbench.datasets.folder.folder
root: ${oc.env:STBENCH_DATA,data}/folder
