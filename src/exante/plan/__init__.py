"""Gherkin in, Study and Clause out. Knows no data and no pytest."""
