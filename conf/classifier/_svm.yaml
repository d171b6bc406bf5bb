costs: [100, 1000, 10, 1]  # of parameters that cross-validate equally well, the first is taken
folds: 5
balanced: ${oc.select:dataset.balanced,true}  # keep large classes from crowding out small ones
