"""Learning rules, and the Jacobians and expansions derived from them."""
