"""Books as wholes, and their entries on herbs, acupoints and patients."""
