"""Frames to optical flow and tracks."""
