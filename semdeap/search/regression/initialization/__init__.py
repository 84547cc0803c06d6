"""Formulas that are computed directly, without evolution: sparse regression, symmetries and additive models."""
