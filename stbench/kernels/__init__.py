"""Compilation, vectors and filters."""
