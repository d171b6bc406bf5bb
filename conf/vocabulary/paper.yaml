sizes: [500, 600, 700, 800, 900, 1000, 1100, 1200, 1300, 1400, 1500]
restarts: 10
sample: 100000  # training descriptors to cluster; null takes all
blocks: 3  # folds are dealt into this many blocks, each with a vocabulary of its own
