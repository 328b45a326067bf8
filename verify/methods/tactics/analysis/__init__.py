"""Inequalities with exp, log, sums and rounds. Begin with prover.py; docs/prover.md describes the method."""
