"""The program that takes jobs from the queue."""
