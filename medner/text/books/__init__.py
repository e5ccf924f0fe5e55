"""Book structure: markup, headings, line wraps and known damage."""
