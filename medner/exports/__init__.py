"""Graphs, OMOP, annotation tools and the HTML report."""
