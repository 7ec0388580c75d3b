"""Finishing a project: its progress, and accepting predictions with a guarantee."""
