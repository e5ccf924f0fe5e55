"""Corpora, vectors, the trainer and scores."""
