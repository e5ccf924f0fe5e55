"""Ties remedies to the findings that they are offered for."""
