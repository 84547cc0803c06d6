"""Semantic backpropagation: the outputs that a subtree needs for its program to match a target."""
