"""The runner: cache, workers, metrics and the result record."""
