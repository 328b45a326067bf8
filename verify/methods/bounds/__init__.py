"""Bounds for one given game. The search runs in floats; verify.checker confirms what it finds in exact arithmetic."""
