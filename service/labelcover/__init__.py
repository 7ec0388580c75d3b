"""labelcover says which nodes of a graph to label."""
