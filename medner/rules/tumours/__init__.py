"""Reads primary tumours and sites of metastasis from notes, imaging and pathology reports."""
