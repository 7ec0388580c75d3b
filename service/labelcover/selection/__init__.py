"""Choosing nodes to label, and scoring a chosen set. No I/O."""
