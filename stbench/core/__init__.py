"""Footage, points, what a part must offer, and plain files."""
