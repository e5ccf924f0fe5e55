"""The fact tables of the classics."""
