"""A user's corrections: terms to drop, retype, relink or unlink."""
