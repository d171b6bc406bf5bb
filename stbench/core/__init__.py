"""Parts that every stage builds on: compiled kernels, filters, points and stretches of video."""
