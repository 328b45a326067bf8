"""A rule near one point: its derivatives on strategies and memory, their spectrum, and proofs that cycles exist."""
