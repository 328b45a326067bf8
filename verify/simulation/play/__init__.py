"""Exponential weights with realised actions: the Markov chain of Renault, "Equilibria of Games with Algorithms"."""
