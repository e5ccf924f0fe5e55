"""`medner study`: what a paper on a disease, a herb or a formula needs from the classics."""
