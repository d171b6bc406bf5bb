defaults:
  - _on_disk
  - _self_

_target_: stbench.datasets.ucf_sports.ucf_sports
root: ${oc.env:STBENCH_DATA,data}/ucf_sports
classes: 10
protocol: leave_one_out  # or split: 103 clips train and 47 test
flips: true  # mirrored copies train, and are never tested
leak: false  # true leaves a test clip's own mirrored copy in training; the result is marked
balanced: false  # the papers' SVMs take the classes as they come
scale: 0.5
