"""A project's items: its graph in each version, with the nodes' columns and features."""
