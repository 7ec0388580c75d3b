"""Running work outside the web process: the pool for requests, and the durable queue for jobs."""
