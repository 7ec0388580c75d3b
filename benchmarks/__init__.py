"""Measurements behind the figures in docs/figures. Run each as `python -m benchmarks.NAME`."""
