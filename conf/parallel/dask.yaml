backend: dask
address: null  # of a running scheduler; null starts a cluster on loopback
