"""Evaluation, differentiation and constant optimization of formulas."""
