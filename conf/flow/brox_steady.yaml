defaults:
  - _steady
  - brox@flow
