"""Action recognition with local space-time features."""
