"""Bytes to graphs, tables and labels, and back."""
