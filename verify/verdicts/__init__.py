"""The order of the methods, the verdict that follows from their evidence, and the result that shows it."""
