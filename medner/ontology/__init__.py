"""Concept tables, matching and linking."""
