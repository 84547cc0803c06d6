"""Adapters between a run, which stores programs as root indices, and plugins, which expect DEAP individuals."""

import contextlib
import copy
import functools
import random
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from deap import base

from semdeap.config.selection_inputs import FitnessFormat, get_fitness_format
from semdeap.config.settings import Settings
from semdeap.config.setup import SetupOperator
from semdeap.engine.engine import Engine
from semdeap.jit.arrays import Array
from semdeap.operators.base import BoundOperator
from semdeap.operators.initialization import grow_subtree
from semdeap.operators.shared_settings import Rules
from semdeap.plugins import BoundPlugin, Plugin
from semdeap.search.gp.population import Population, compute_case_error_matrix, compute_program_sizes
from semdeap.trees.entries import ToolboxEntries
from semdeap.trees.tree import SemanticTree

_MAX_ATTEMPTS_PER_TREE = 100  # mean number of calls to an initialization plugin for one tree within `max_size`

# DEAP's fitness weights.
_MINIMIZE = -1.0
_MAXIMIZE = 1.0


class MultiTreeIndividual(list[SemanticTree]):
    """A DEAP individual for a program with several outputs: a list with one tree per output."""

    fitness: Any


@functools.cache
def _get_fitness_class(weight: float, objective_count: int) -> type:
    """Return a DEAP fitness class with `objective_count` objectives, all with the same `weight`."""
    return type("Fitness", (base.Fitness,), {"weights": (weight,) * objective_count})


def _get_attributes(individual: Any) -> dict[str, Any]:
    """Return the attributes that a plugin has set on `individual`, without its fitness."""
    state = individual.__getstate__() or {}
    return {name: value for name, value in state.items() if name != "fitness"}


def _store_attributes(individuals: Sequence[Any], population: Population) -> None:
    """Write the attributes of `individuals` into the attribute dicts of the corresponding members of `population`."""
    assert population.attributes is not None
    for individual, attributes in zip(individuals, population.attributes, strict=True):
        updated_attributes = _get_attributes(individual)
        attributes.clear()
        attributes.update(updated_attributes)


class PluginAdapter(ToolboxEntries):
    """Calls the plugins of one run with DEAP individuals and a toolbox.

    Attributes:
        toolbox: The toolbox that is passed to plugins. Its entries use the run's engine.
        evaluation_count: The number of evaluations that plugins have requested through `toolbox`.
    """

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.toolbox = base.Toolbox()
        self.evaluation_count = 0
        self._bound_plugins: dict[int, BoundPlugin] = {}  # by `id(plugin)`
        self.install(self.toolbox)

    def _count_evaluation(self) -> None:
        self.evaluation_count += 1

    def bind_plugin(self, plugin: Plugin, **keywords: Any) -> BoundPlugin:
        """Return `plugin` bound to those of `pset`, `toolbox` and `keywords` that its signature accepts.

        The first binding is cached, so a stateful plugin keeps its state for the entire run.
        """
        if id(plugin) not in self._bound_plugins:
            pset = self.engine.symbol_table.pset
            self._bound_plugins[id(plugin)] = plugin.bind_keywords(pset=pset, toolbox=self.toolbox, **keywords)
        return self._bound_plugins[id(plugin)]

    def notify_generation(self, generation: int, progress: float, population: Population) -> None:
        """Call the `next_generation` method of every plugin that has one. `progress` is in [0, 1]."""
        for plugin in (*self._bound_plugins.values(), self.engine.objective_config.loss.function):
            if isinstance(plugin, BoundPlugin):
                with contextlib.ExitStack() as stack:
                    plugin.notify_next_generation(
                        generation=lambda: generation,
                        progress=lambda: progress,
                        population=lambda: stack.enter_context(self.expose_individuals(population)),
                    )

    def create_individual(
        self, roots: Sequence[int], fitness: Sequence[float], attributes: dict[str, Any], weight: float = _MINIMIZE
    ) -> Any:
        """Return a DEAP individual: a `SemanticTree` for one root, or a `MultiTreeIndividual` for several.

        Args:
            roots: The root index of each output.
            fitness: The individual's fitness values.
            attributes: Further attributes to set on the individual.
            weight: The DEAP weight of every fitness value.
        """
        trees = [self.codec.decode(root) for root in roots]
        individual = trees[0] if len(trees) == 1 else MultiTreeIndividual(trees)
        vars(individual).update(attributes)
        individual.fitness = _get_fitness_class(weight, len(fitness))(tuple(fitness))
        return individual

    def _compute_fitness(self, population: Population, fitness_format: FitnessFormat) -> tuple[Array, float]:
        """Return a row of fitness values in `fitness_format` for each member of `population`, and their DEAP weight."""
        errors = population.errors
        if fitness_format is FitnessFormat.CASE_ERRORS:
            return compute_case_error_matrix(self.engine, population.programs), _MINIMIZE
        if fitness_format is FitnessFormat.ADJUSTED:  # Koza's adjusted fitness, shifted if any error is negative
            return 1 / (1 + errors[:, np.newaxis] - min(0, errors.min())), _MAXIMIZE
        if fitness_format is FitnessFormat.ERROR_AND_SIZE:
            return np.column_stack([errors, compute_program_sizes(self.engine, population.programs)]), _MINIMIZE
        return errors[:, np.newaxis], _MINIMIZE

    @contextlib.contextmanager
    def expose_individuals(
        self, population: Population, fitness_format: FitnessFormat = FitnessFormat.ERROR
    ) -> Iterator[list[Any]]:
        """Yield `population` as DEAP individuals, and on exit store the attributes that were set on them."""
        assert population.attributes is not None
        fitness, weight = self._compute_fitness(population, fitness_format)
        members = zip(population.programs.tolist(), fitness.tolist(), population.attributes, strict=True)
        individuals = [self.create_individual(*member, weight) for member in members]
        yield list(individuals)  # a copy, because a plugin may reorder the list
        _store_attributes(individuals, population)

    def initialize_trees(
        self, plugin: Plugin, settings: Settings, count: int, size_limit: float
    ) -> tuple[Array, Array]:
        """Return the roots and the attribute dicts of `count` trees, each generated by one call of `plugin`.

        A tree of more than `size_limit` nodes is rejected and generated again.
        """
        # DEAP's `min_` and `max_` are heights, which count a leaf as 0.
        generate = self.bind_plugin(plugin, min_=settings.init_min_depth - 1, max_=settings.init_max_depth - 1)
        max_attempts = count * _MAX_ATTEMPTS_PER_TREE
        roots = []
        attributes = []
        with plugin.attribute_errors():
            for _ in range(max_attempts):
                expression = generate()
                # An ephemeral constant that is still a class gets its value when it is instantiated.
                tree = [node() if isinstance(node, type) else node for node in expression]
                if len(tree) <= size_limit:
                    roots.append(self.codec.encode(tree))
                    attributes.append(_get_attributes(expression))
                if len(roots) == count:
                    return np.array(roots, np.int32), np.array(attributes, object)
            raise ValueError(
                f"only {len(roots):,} of {max_attempts:,} generated trees are within max_size; {count:,} are required"
            )

    def _select_indices(self, plugin: Plugin, population: Population, count: int, count_per_call: int) -> list[int]:
        """Return the indices of `count` members of `population`, requested from `plugin` `count_per_call` at a time."""
        select = self.bind_plugin(plugin)
        selected: list[int] = []
        with self.expose_individuals(population, get_fitness_format(plugin)) as individuals, plugin.attribute_errors():
            index_by_id = {id(individual): index for index, individual in enumerate(individuals)}
            while len(selected) < count:  # some selections return at most as many individuals as they receive
                result = select(list(individuals), min(count_per_call, count - len(selected)))
                indices = [index_by_id.get(id(individual), -1) for individual in result]
                if not indices or -1 in indices:
                    raise ValueError(
                        f"selection returned {len(indices)} individuals, {indices.count(-1)} of them not in "
                        "`individuals`; return at least one, and the same objects rather than copies"
                    )
                selected += indices
        return selected[:count]

    def select_parents(self, plugin: Plugin, population: Population, count: int) -> Array:
        """Return the indices of `count` parents in `population`. `plugin` is called like `tools.selRoulette`."""
        fitness_format = get_fitness_format(plugin)
        count_per_call = count
        if fitness_format is FitnessFormat.TRUNCATION:
            count_per_call = max(1, len(population.errors) // 2)
        selected = self._select_indices(plugin, population, count, count_per_call)
        # These selections return the best first, which would give the first operator the best parents.
        if fitness_format in (FitnessFormat.TRUNCATION, FitnessFormat.ADJUSTED):
            random.shuffle(selected)
        return np.array(selected, np.int32)

    def select_survivors(self, plugin: Plugin, parents: Population, children: Population) -> Population:
        """Return the next generation. `plugin` receives `parents` followed by `children`, and the number to keep."""
        candidates = Population.concatenate([parents, children])
        count = len(parents.errors)
        return candidates.clone(np.array(self._select_indices(plugin, candidates, count, count)))

    def generate_subtree(self, rules: Rules, pset: Any = None, type_: Any = None) -> SemanticTree:
        """Return a random tree of type `type_`, generated by Grow with the depths in `rules`.

        With `rules` bound, this is the `expr` argument of operators such as `gp.mutUniform`. `pset` is ignored.
        """
        symbol_table = self.engine.symbol_table
        type_index = symbol_table.types.index(type_ or symbol_table.pset.ret)
        return self.codec.decode(self.engine.call_kernel(grow_subtree, self.engine.workspace, rules, type_index))


class PluginOperator(BoundOperator):
    """A DEAP-style variation operator, subject to the same depth limit as the built-in operators."""

    def __init__(self, adapter: PluginAdapter, setup_operator: SetupOperator, plugin: Plugin) -> None:
        super().__init__(adapter.engine, setup_operator.configuration)
        self._adapter = adapter
        self._plugin = plugin
        self._arity = setup_operator.parent_count
        generate_subtree = functools.partial(adapter.generate_subtree, setup_operator.rules)
        self._function = adapter.bind_plugin(plugin, expr=generate_subtree)

    def vary_individuals(self, parents: Population) -> Array:
        """Return the roots of the children of `parents`, which have one tree each.

        A child deeper than `max_depth` is replaced by its parent. Every other child's attributes overwrite its
        parent's entry in `parents.attributes`.
        """
        assert parents.attributes is not None
        children = parents.programs[:, 0].copy()
        members = list(zip(parents.programs.tolist(), parents.errors.tolist(), parents.attributes, strict=True))
        for start in range(0, len(members), self._arity):
            individuals = [
                self._adapter.create_individual(roots, [error], copy.deepcopy(attributes) if attributes else {})
                for roots, error, attributes in members[start : start + self._arity]
            ]
            with self._plugin.attribute_errors():
                trees = self._function(*individuals)
                self._validate_children(trees)
                for index, tree in enumerate(trees, start):
                    child = self._adapter.codec.encode(tree)
                    if self.engine.store.nodes[child]["depth"] <= self.rules.max_depth:
                        children[index] = child
                        parents.attributes[index] = _get_attributes(tree)
        return children

    def _validate_children(self, children: Any) -> None:
        """Raise `TypeError` unless `children`, the plugin's return value, holds one individual per parent."""
        is_sequence = isinstance(children, tuple | list) and not isinstance(children, SemanticTree)
        if not is_sequence or len(children) != self._arity:
            raise TypeError(f"the operator must return a tuple with one individual per parent ({self._arity})")
