"""Breeding of one generation: operator allocation, selection and variation (thesis Algorithm 2.5, lines 19 to 35)."""

import functools
import itertools

import numpy as np

from semdeap.config.setup import Setup, SetupOperator
from semdeap.engine.engine import Engine
from semdeap.jit.arrays import Array, Floats, Ints, allocate_ints
from semdeap.jit.kernel import kernel
from semdeap.numerics.rng import RandomState, uniform
from semdeap.operators.base import BoundOperator
from semdeap.plugins import Plugin
from semdeap.search.gp.adapters import PluginAdapter, PluginOperator
from semdeap.search.gp.population import Offspring, Population, compute_program_sizes
from semdeap.search.gp.selection import blend_subgoal_errors, select_parents
from semdeap.search.gp.statistics import GEOMETRY_CLASSES, PROGRESS_CLASSES, count_outcomes
from semdeap.search.gp.variation import apply_operator

_NO_LIBRARY_LIMIT = 0


@kernel
def _allocate_offspring(rng: RandomState, probabilities: Floats, arities: Ints, total: int, child_counts: Ints) -> int:
    """Draw operators by roulette wheel until they produce at least `total` children, and return the last one drawn.

    Operator `i` is drawn with `probabilities[i]` and produces `arities[i]` children. `child_counts[i]` receives their
    total number.
    """
    child_counts[:] = 0
    operator_index = 0
    remaining = total
    while remaining > 0:
        draw = uniform(rng)
        operator_index = 0
        for index in range(len(probabilities) - 1):
            draw -= probabilities[index]
            operator_index += draw >= 0  # branch-free, because the outcome is unpredictable
        child_counts[operator_index] += arities[operator_index]
        remaining -= arities[operator_index]
    return operator_index


class Breeder:
    """Breeds the children of each generation, for one island of one run.

    Args:
        engine: The engine that holds the programs.
        setup: The operator mix and the settings.
        subgoal: The semantics that selection rewards if `subgoal.weight` is not 0.

    Attributes:
        outcomes: Counts of the latest generation's children, with shape (operators, geometry classes, progress
            classes). `update_outcomes` fills it if the `outcomes` statistic is enabled.
    """

    def __init__(self, engine: Engine, setup: Setup, subgoal: Array | None) -> None:
        settings = setup.settings
        self._engine = engine
        self._settings = settings
        self._mix = setup.mix
        self._size_limit = settings.get_size_limit(engine.objective)
        self._subgoal = None
        if subgoal is not None and settings.subgoal_weight:
            self._subgoal = engine.domain.pack_outputs(subgoal)
        self._probabilities = np.array([entry.probability for entry in setup.mix])
        self._arities = np.array([entry.parent_count for entry in setup.mix], np.int32)
        self._library_limits = [entry.operator.library_limit for entry in setup.mix if entry.needs_library]
        self.outcomes = np.zeros((len(setup.mix), len(GEOMETRY_CLASSES), len(PROGRESS_CLASSES)), np.int64)
        # The parents and the number of children of each operator in the latest generation, for `update_outcomes`.
        self._parent_batches: list[Population] = []
        self._child_counts: list[int] = []

        self._operators = [self._bind_operator(entry) for entry in setup.mix]
        if len(engine.objective.targets) == 1:
            # Compile these before the kernels that all setups share, so that workers with different setups compile in
            # parallel instead of waiting for the same lock.
            for operator in self._operators:
                operator.compile_kernels()
        # A plugin must be bound before the first generation in order to be notified of it.
        if isinstance(settings.selection, Plugin):
            self.adapter.bind_plugin(settings.selection, tournsize=settings.tournament_size)
        if isinstance(settings.survival, Plugin):
            self.adapter.bind_plugin(settings.survival)

    @functools.cached_property
    def adapter(self) -> PluginAdapter:
        """The adapter for this island's plugins. A run without plugins never creates it."""
        return PluginAdapter(self._engine)

    @property
    def discarded_count(self) -> int:
        """The number of programs that operators and plugins have evaluated so far, other than the children."""
        plugin_count = self.adapter.evaluation_count if "adapter" in vars(self) else 0
        return plugin_count + sum(operator.discarded_count for operator in self._operators)

    def _bind_operator(self, setup_operator: SetupOperator) -> BoundOperator:
        """Return the built-in or plugin operator of `setup_operator`, bound to the engine."""
        if setup_operator.function_plugin:
            return PluginOperator(self.adapter, setup_operator, setup_operator.function_plugin)
        return setup_operator.operator.bind_to_engine(self._engine, setup_operator.configuration)

    def breed_offspring(self, population: Population, count: int, progress: float) -> Offspring:
        """Return `count` children of `population`. `progress` is the completed fraction of the run.

        As in DEAP, each child starts as a clone of its parent, and so inherits its attributes.
        """
        self._build_library(population)
        child_counts = allocate_ints(len(self._mix))
        rng = self._engine.workspace.random
        last_operator = _allocate_offspring(rng, self._probabilities, self._arities, count, child_counts)
        boundaries = [0, *itertools.accumulate(child_counts.tolist())]
        batches = [slice(start, stop) for start, stop in itertools.pairwise(boundaries)]
        parent_indices = self._select_parents(population, boundaries[-1])
        parents = population.clone(parent_indices)

        programs = np.empty_like(parents.programs)
        for operator, setup_operator, batch in zip(self._operators, self._mix, batches, strict=True):
            programs[batch] = apply_operator(operator, setup_operator, parents, batch)
            operator.next_generation(progress)

        # If the last operator drawn is a crossover, its second child may exceed `count`.
        has_surplus_child = len(parent_indices) > count
        surplus_index = batches[last_operator].stop - 1
        if has_surplus_child:
            is_parent = programs[surplus_index].tolist() == parents.programs[surplus_index].tolist()
            self._operators[last_operator].count_dropped_child(is_parent=is_parent)
        attributes = parents.attributes
        if self._settings.max_size:
            is_oversized = compute_program_sizes(self._engine, programs) > self._size_limit
            programs = np.where(is_oversized[:, np.newaxis], parents.programs, programs)
            if attributes is not None:
                attributes[is_oversized] = population.clone(parent_indices[is_oversized]).attributes
        if has_surplus_child:
            child_counts[last_operator] -= 1
            programs = np.delete(programs, surplus_index, axis=0)
            attributes = None if attributes is None else np.delete(attributes, surplus_index)

        if "outcomes" in self._settings.statistics:
            self._parent_batches = [parents.take(batch) for batch in batches]
            self._child_counts = child_counts.tolist()
        return Offspring(programs, attributes)

    def _build_library(self, population: Population) -> None:
        """Rebuild the engine's library from the subtrees of `population`, if any operator searches it."""
        limits = self._library_limits
        if not limits:
            return
        max_entries = _NO_LIBRARY_LIMIT if _NO_LIBRARY_LIMIT in limits else max(limits)
        by_size = self._settings.library_prefers_smallest
        self._engine.build_library(population.programs.ravel(), max_entries, by_size=by_size)

    def _select_parents(self, population: Population, count: int) -> Array:
        """Return the indices of `count` parents in `population`."""
        settings = self._settings
        if self._subgoal is not None:
            population = blend_subgoal_errors(self._engine, population, self._subgoal, settings.subgoal_weight)
        if isinstance(settings.selection, Plugin):
            return self.adapter.select_parents(settings.selection, population, count)
        return select_parents(self._engine, settings, population, count)

    def update_outcomes(self, children: Population) -> None:
        """Fill `outcomes` by comparing the evaluated `children` of the latest generation with their parents."""
        child_indices = np.split(np.arange(len(children.errors)), np.cumsum(self._child_counts)[:-1])
        for index, parents in enumerate(self._parent_batches):
            operator_children = children.take(child_indices[index])
            self._engine.call_kernel(
                count_outcomes,
                self._engine.store,
                parents.programs,
                parents.errors,
                operator_children.programs,
                operator_children.errors,
                self._mix[index].parent_count,
                self.outcomes[index],
            )
