"""The loop of any rule in rounds: its formulas and their derivatives as a graph of arrays, and the code for that."""
