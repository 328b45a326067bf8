"""The ways to gather evidence on a claim."""
