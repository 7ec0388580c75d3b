"""The speed of selection: beside its peers, in passes over the graph, and through HTTP."""
