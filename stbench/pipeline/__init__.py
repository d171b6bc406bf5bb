"""A method, the one path from a video to its features, models and prediction."""
