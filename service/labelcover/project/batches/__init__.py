"""Many graphs under one request."""
