"""The results of tests, vital signs, scales and markers."""
