"""Geometric semantic operators, exact and approximate. "Review" is Pawlak, Wieloch and Krawiec (2015)."""
