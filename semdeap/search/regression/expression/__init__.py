"""The representation of formulas, and transformations of it."""
