"""What a run must do, given what earlier runs did: list, scan, plan, extract, commit."""
