"""Training runs and their predictions."""
