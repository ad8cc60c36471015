"""The measuring code of the studies (parsers, cues, tools), as plain functions that steps/<study>.py imports."""
