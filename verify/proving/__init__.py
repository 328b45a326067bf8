"""The proof kernel, the counterexample search and region bounds."""
