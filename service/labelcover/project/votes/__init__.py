"""People's votes, the classes that they name, the labels that they add up to, and their history."""
