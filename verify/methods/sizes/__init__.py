"""Exact decisions at small sizes, with symbolic payoffs."""
