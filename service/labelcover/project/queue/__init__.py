"""The queue that tells each annotator what to label next."""
