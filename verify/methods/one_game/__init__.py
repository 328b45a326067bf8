"""Exact decisions for one given game."""
