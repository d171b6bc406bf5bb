defaults:
  - _own
  - _long
  - _self_

_target_: stbench.datasets.recordings.recordings
root: ${oc.env:STBENCH_DATA,data}/recordings
gaps: nothing  # time with no event is the class nothing; or ignore
labels: null  # those to use, as [a,b]; null takes all
frame_rate: ${.fps}  # of folders of frames
