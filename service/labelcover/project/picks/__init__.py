"""Recommendations: batches of items to label."""
