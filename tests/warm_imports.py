"""The modules and kernels that the fork server of `warm.py` preloads."""

import importlib

import semdeap
from semdeap.cli.entry_point import limit_blas_threads
lazy from semdeap.jit.cache import print_compilation_notice  # NumPy must load after `limit_blas_threads`

limit_blas_threads()
for name in (
    "cli.research",
    "cli.fit",
    "sweep.runner",
    "analysis.report.sweep_report",
    "analysis.report.modularity_report",
    "fitting.plot",
):
    importlib.import_module(f"semdeap.{name}")
semdeap.run("R1", "X+M 0.5", population=4, generations=1)  # loads the kernels that most commands need
semdeap.SemanticRegressor(max_generations=1).fit([[1.0], [2.0], [4.0], [5.0]], [1.0, 4.0, 2.0, 7.0])
print_compilation_notice.cache_clear()  # so that a command that compiles prints the notice itself
