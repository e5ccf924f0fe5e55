"""Trains the identifier tagger."""
