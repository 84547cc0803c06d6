"""Genetic programming: initialization, selection, variation and survival."""
