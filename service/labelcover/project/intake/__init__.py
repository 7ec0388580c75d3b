"""Taking in a graph or a new version of one, with the votes that it brings and those that it outdates."""
