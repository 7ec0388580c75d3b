"""Finishing by itself: learn, freeze the predictions, and check them until the promise holds."""
