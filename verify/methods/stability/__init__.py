"""Where a rule goes: its fixed points and cycles, and whether they attract."""
