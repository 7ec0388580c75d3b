"""Files of votes: our own, and Label Studio's."""
