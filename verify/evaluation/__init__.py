"""The values of expressions: one evaluator, over exact numbers and balls, floats, and germs in eps."""
