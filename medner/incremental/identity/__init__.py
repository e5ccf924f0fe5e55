"""Which document a record is a copy or a version of. `identify` lists the steps."""
