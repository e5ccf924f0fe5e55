"""Readers of labelled texts."""
