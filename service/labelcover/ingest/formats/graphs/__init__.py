"""Graph files: edge lists, and the formats of graph tools."""
