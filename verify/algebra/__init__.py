"""Exact arithmetic that knows nothing of games or claims."""
