"""A plan's revisions, the data that has been seen under them, and their witnesses: git and timestamps."""
