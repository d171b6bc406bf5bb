defaults:
  - ucf_sports10
  - _self_

classes: 9
