"""The cache, its keys, and the workers."""
