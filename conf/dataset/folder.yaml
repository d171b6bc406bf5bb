defaults:
  - _on_disk
  - _self_

_target_: stbench.datasets.folder.folder
root: ${oc.env:STBENCH_DATA,data}/folder
manifest: null  # a CSV file with path, label, and optionally group and split; replaces root
folds: 5  # where there is neither a split nor groups
seed: ${seed}
