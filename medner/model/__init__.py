"""Features, networks, saved models and batched inference."""
