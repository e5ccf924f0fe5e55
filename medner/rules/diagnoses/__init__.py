"""Lists of diagnoses in notes, read from their wording rather than from a tagger alone."""
