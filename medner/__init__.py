"""Chinese hospital notes and TCM classics to tables of entities, concepts and relations."""
