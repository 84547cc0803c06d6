"""The state that a session's operators keep between calls."""

import collections
import warnings
from typing import Any

from semdeap.engine.engine import Engine
from semdeap.operators.base import BoundOperator, Operator, OperatorConfig
from semdeap.toolbox.operator_options import OperatorCallOptions
from semdeap.toolbox.population_tracker import PopulationTracker

_MAX_CONSECUTIVE_REJECTIONS = 8  # oversized children of one operator that trigger the warning


class OperatorCache:
    """Caches one bound operator per operator name and set of keywords, and advances their schedules.

    Args:
        engine: The engine to which operators are bound.
        tracker: The source of the current run and generation numbers.

    Attributes:
        entries: The call options and the bound operator, by the operator's name and the `repr` of its keywords.
    """

    def __init__(self, engine: Engine, tracker: PopulationTracker) -> None:
        self.entries: dict[tuple[str, str], tuple[OperatorCallOptions, BoundOperator]] = {}
        self._engine = engine
        self._tracker = tracker
        self._run_index = tracker.run_index
        self._generation = tracker.generation

    def get_operator(
        self, name: str, operator: Operator, keywords: dict[str, Any]
    ) -> tuple[OperatorCallOptions, BoundOperator]:
        """Return the validated `keywords`, and `operator` bound to the engine with those settings."""
        if self._generation != self._tracker.generation or self._run_index != self._tracker.run_index:
            self._advance_schedules()
        key = name, repr(keywords) if keywords else ""
        if key not in self.entries:
            options = OperatorCallOptions.from_keywords(name, operator, keywords)
            self.entries[key] = options, operator.bind_to_engine(self._engine, options.configuration)
        return self.entries[key]

    def _advance_schedules(self) -> None:
        """Notify the cached operators of the tracker's new generation, or discard them if a new run has started."""
        tracker = self._tracker
        if tracker.run_index != self._run_index:
            self.entries.clear()
        for options, bound_operator in self.entries.values():
            bound_operator.next_generation(min(1.0, tracker.generation / options.schedule_length))
        self._run_index = tracker.run_index
        self._generation = tracker.generation

    def rebind_operators(self, engine: Engine) -> None:
        """Bind the cached operators to `engine`. They keep their adapted settings, such as the bounds of SASES."""
        self._engine = engine
        for key, (options, bound_operator) in self.entries.items():
            config = OperatorConfig(bound_operator.rules, bound_operator.options)
            self.entries[key] = options, options.operator.bind_to_engine(engine, config)


class RejectionMonitor:
    """Warns once per operator when its children consistently exceed `max_height` or `max_size`.

    A child of SGX or SGM contains its parents, so eventually every child is rejected.
    """

    def __init__(self) -> None:
        self._rejection_counts = collections.Counter[str]()  # consecutive rejections, by operator name

    def record_child(self, operator_name: str, is_accepted: bool) -> None:
        """Count a child of the operator `operator_name`, which `is_accepted` if it is within the limits."""
        counts = self._rejection_counts
        if counts[operator_name] == _MAX_CONSECUTIVE_REJECTIONS:  # the warning has been issued
            return
        counts[operator_name] = 0 if is_accepted else counts[operator_name] + 1
        if counts[operator_name] == _MAX_CONSECUTIVE_REJECTIONS:
            warnings.warn(
                f"the children of {operator_name} no longer fit within max_height and max_size, so it returns its "
                "parents unchanged; raise those limits, or use a sweep",
                stacklevel=4,  # the caller of the toolbox entry
            )
