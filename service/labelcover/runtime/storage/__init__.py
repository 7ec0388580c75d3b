"""Rows in SQL, arrays in the blob store, and the unit of work that keeps the two in step."""
