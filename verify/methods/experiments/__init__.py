"""Claims whose variables are the results of a computation. docs/experiments.md describes the procedures."""

from verify.methods.experiments.running import run_experiment, with_game

__all__ = ["run_experiment", "with_game"]
