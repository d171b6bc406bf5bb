defaults:
  - _steady
  - fine@flow
