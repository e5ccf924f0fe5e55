"""De-identification: finding identifiers, and writing a copy of an output without them."""
