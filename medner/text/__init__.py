"""Folding, sentences, words, note sections and book structure."""
