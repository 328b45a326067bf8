"""Generates the machine code that moves particles, from a rule's SymPy definition and the sizes of a game."""
