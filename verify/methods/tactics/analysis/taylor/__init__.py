"""Inequalities in one variable, by bounds on exp and log over pieces of its interval. Begin with deciding.py."""
