"""Frozen with every study, so it stays empty. Fixtures for the tests go in tests/conftest.py."""
