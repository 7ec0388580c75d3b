"""The networks. Each has a line in `learning.registry`, and needs torch."""
