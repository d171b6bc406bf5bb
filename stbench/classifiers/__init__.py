"""Signatures and labels to scores."""
