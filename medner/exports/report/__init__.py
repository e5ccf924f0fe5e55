"""One HTML page that shows whether a run is any good."""
