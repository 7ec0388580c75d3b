"""Training a GNN on the labels, and judging it. Arrays in, arrays out; the only package that needs torch."""
