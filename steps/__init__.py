"""Sentences that only one study needs. steps/<study>.py is loaded for that study alone."""
