"""Looking at clips: pictures, repeatability and damage."""
