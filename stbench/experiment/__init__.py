"""The runner: each cached stage in a file, from a dataset and a method to a record or a model."""
