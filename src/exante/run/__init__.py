"""Execute a study's clauses in order, and keep the record."""
