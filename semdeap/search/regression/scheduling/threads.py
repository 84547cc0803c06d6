"""Running several searches in parallel threads, and limiting the threads of the numerical libraries."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import ThreadpoolController

from semdeap.search.interface import Budget, BudgetTracker
from semdeap.search.regression.expression.complexity import count_printed_nodes
from semdeap.search.regression.scheduling.scheduler import SearchScheduler


@functools.cache
def _get_thread_controller() -> ThreadpoolController:
    return ThreadpoolController()  # cached because it scans the loaded libraries, which takes milliseconds


@contextlib.contextmanager
def configure_numerics() -> Iterator[None]:
    """Limit BLAS to one thread and suppress NumPy's floating-point warnings, which candidate formulas often cause."""
    with _get_thread_controller().limit(limits=1), np.errstate(all="ignore"):
        yield


def run_schedulers(
    create_scheduler: Callable[[np.random.Generator], SearchScheduler],
    thread_count: int,
    budget: Budget,
    budget_fraction: float,
    seed: int,
) -> list[SearchScheduler]:
    """Run `thread_count` independent schedulers until `budget_fraction` of `budget` is spent, and return them.

    The first runs on the calling thread and reports the progress. The threads overlap because kernels release the GIL.
    """
    stop_event = threading.Event()

    @np.errstate(all="ignore")
    def run_scheduler(thread_index: int) -> SearchScheduler:
        """Create and run the scheduler of one thread."""
        is_first = thread_index == 0
        budget_tracker = BudgetTracker(budget, reports_progress=is_first)
        scheduler = create_scheduler(np.random.default_rng([seed, thread_index + 1]))
        # The initial sparse fits hold the GIL and would give every thread much the same formulas.
        for slice_count, _ in enumerate(scheduler.run_slices(starts_with_sparse_fits=is_first), 1):
            if slice_count % scheduler.config.scheduler.slices_per_generation == 0:
                budget_tracker.record_generation(count_printed_nodes(scheduler.incumbent.formula))
            if budget_tracker.spent_fraction >= budget_fraction or stop_event.is_set() or scheduler.has_callback_error:
                return scheduler
        # The fit is exact. With a fixed number of generations, no thread's result may depend on another's speed.
        if budget.seconds:
            stop_event.set()
        return scheduler

    with ThreadPoolExecutor(thread_count) as pool:
        other_schedulers = pool.map(run_scheduler, range(1, thread_count))
        try:
            return [run_scheduler(0), *other_schedulers]
        finally:
            stop_event.set()
