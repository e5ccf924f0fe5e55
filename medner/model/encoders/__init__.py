"""Encoders: from feature ids to a state for each character."""
