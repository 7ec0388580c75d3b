"""Accepting a run's predictions after one audit of a fixed size."""
