"""Protocols, metrics, statistics and the result record."""
