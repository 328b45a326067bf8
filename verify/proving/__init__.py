"""The documented entry points to the search and to certificates."""
