"""The immutable graph and what derives from it. No I/O."""
