defaults:
  - _on_disk
  - _own_clips
  - _self_

manifest: null  # a table with path and label, and optionally group, split, fold, start and end
columns:  # the manifest's names for these, where they are not the usual ones
  {path: null, label: null, group: null, split: null, fold: null, start: null, end: null}
unit: null  # of start and end, where the header does not say: seconds or frames
sheet: null  # of a workbook; null reads all that have the columns
