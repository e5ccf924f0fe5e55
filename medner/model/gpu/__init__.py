"""Inference on a GPU. It is plain torch, so tests can run it on the CPU as well."""
