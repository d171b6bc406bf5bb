"""Feature files that other programs read and write: .npz, CSV and STIP text."""
