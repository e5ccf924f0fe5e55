"""Prescriptions: a formula's herbs, their doses and preparations, and what it treats."""
