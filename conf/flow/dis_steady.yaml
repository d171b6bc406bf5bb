defaults:
  - _steady
  - dis@flow
