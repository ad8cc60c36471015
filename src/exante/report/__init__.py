"""Views of the record, and of nothing else."""
