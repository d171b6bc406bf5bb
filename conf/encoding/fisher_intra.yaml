defaults:
  - fisher
  - _self_

components: 62
positions: ${oc.select:method.axes,y}  # up and down mean the same in all footage
intra: true
