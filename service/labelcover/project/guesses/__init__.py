"""Guesses: what models and rules say of a node. They are kept apart from people's votes."""
