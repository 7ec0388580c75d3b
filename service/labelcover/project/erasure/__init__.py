"""Erasing items and people from all that a project has stored."""
