"""The symbolic regression solver: a search for the formula with the minimum description length."""
