_target_: stbench.classifiers.ridge.Ridge
cost: 100
balanced: true  # keep large classes from crowding out small ones
