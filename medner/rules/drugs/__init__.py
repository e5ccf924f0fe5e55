"""How drugs are given: doses, frequencies, routes and regimens."""
