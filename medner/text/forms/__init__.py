"""Forms, read as they were filled in."""
