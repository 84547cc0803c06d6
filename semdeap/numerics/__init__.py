"""Numerical routines that are independent of genetic programming."""
