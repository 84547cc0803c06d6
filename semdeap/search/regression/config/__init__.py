"""The settings of the solver: `solver.SolverConfig` and its sections."""
