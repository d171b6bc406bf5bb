_target_: stbench.classifiers.ridge.Ridge
cost: 100
