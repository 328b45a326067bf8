"""Equilibria, exactly."""
