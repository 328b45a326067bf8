"""Exact decisions at one size, with symbolic payoffs or those of a given game."""
