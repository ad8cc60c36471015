"""How close two numbers must be to count as one."""

TOLERANCE = 1e-12
"""Relative. There is no absolute tolerance, so a p of 1e-41 is above 0."""
