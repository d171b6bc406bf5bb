"""Vectors to one signature a clip."""
