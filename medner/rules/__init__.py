"""Boundary repair, assertion, values, doses and relations."""
