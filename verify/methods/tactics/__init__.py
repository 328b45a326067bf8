"""The steps of a proof, and the search for them. They only propose: the kernel makes the theorems."""
