"""Tables of rows and of results, on polars: reading them, shaping them, and computing expressions over them."""

from exante.tables import aggregates, functions

__all__ = ["aggregates", "functions"]  # Importing them declares the language's functions.
