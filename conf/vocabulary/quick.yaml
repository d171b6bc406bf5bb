defaults:
  - paper

sizes: [1000]
restarts: 1
