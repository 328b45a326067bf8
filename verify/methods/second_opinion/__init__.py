"""A second opinion on the definitions: mpmath recomputes them from a rule's lines, by numerical differentiation."""
