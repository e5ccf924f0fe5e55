"""The fact tables of hospital notes."""
