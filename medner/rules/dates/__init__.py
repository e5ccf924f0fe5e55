"""When things happened: the times that a note names, and the entities that each one dates."""
