sigmas: [2.0]
taus: [2.0]
