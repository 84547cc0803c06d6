"""The solver for truth tables: it finds an exact formula, and then minimizes it within the budget."""
