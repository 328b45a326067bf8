"""Evidence, its scope, and the verdict that follows from it."""
