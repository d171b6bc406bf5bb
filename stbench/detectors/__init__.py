"""Frames to saliency to points."""
