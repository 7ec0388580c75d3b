"""Asking a language model about a graph's nodes. Its answers are stored as guesses."""
