"""Statements: the claim file, the quantities it may name, their values, and verdicts."""
