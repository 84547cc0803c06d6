"""Compile the kernels of some of semdeap's packages, before the tests.

A process that compiles one kernel must first compile all that it inlines, so one process does it sooner than many.
"""

import gc
import importlib
import pkgutil
import sys

from semdeap.jit.kernel import Kernel

gc.set_threshold(500_000)  # the compiler makes millions of objects, and collecting them takes 6% of its time
for name in sys.argv[1:]:
    package = importlib.import_module(f"semdeap.{name}")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        for value in list(vars(importlib.import_module(module.name)).values()):
            if isinstance(value, Kernel) and not value.is_inline:
                value.load()
