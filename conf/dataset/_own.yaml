defaults:
  - _on_disk
  - _self_

manifest: null  # a table with path and label, and optionally group, split, fold, start and end
columns:  # the manifest's names for these, where they are not the usual ones
  {path: null, label: null, group: null, split: null, fold: null, start: null, end: null}
unit: null  # of start and end, where the header does not say: seconds or frames
sheet: null  # of a workbook; null reads all that have the columns
grouping: names  # for clips with no group: by names, else neighbours; or neighbours; or none
folds: 5  # where there is neither a split nor groups
seed: ${seed}
scale: null  # null takes the clips' usual size and rate for whichever is not set, up to these:
max_side: 200
max_fps: 30
