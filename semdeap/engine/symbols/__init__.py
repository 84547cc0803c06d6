"""The translation of a DEAP primitive set into the symbol tables that kernels read."""
