"""Rebuilding the bundled models from the public data: `python -m medner.training.bundled`."""
