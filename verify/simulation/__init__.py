"""Compiled ensembles, stochastic play and gradient methods."""
