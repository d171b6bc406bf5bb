"""Frames and points to vectors; optical flow lives here too."""
