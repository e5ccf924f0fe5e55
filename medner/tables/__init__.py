"""Arrow schemas, the output folder and its commit."""
