"""Expressions: their tree, a parser that runs no code, and printers."""
