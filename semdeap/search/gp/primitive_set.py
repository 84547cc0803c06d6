"""Construction of a run's primitive set and engine from a problem and the settings."""

import functools
from collections.abc import Iterator
from typing import Any

from deap import gp

from semdeap.config.settings import Settings
from semdeap.config.setup import load_plugin_primitive
from semdeap.engine.engine import Engine
from semdeap.engine.symbols.distributions import UniformDistribution
from semdeap.engine.symbols.symbol_table import SymbolTable
from semdeap.errors import InputError, resolve_name
from semdeap.objectives.objective import ObjectiveConfig
from semdeap.plugins import Plugin
from semdeap.primitives.built_in import BOOLEAN_PRIMITIVES, REAL_PRIMITIVES, SPECIALIZED_PRIMITIVES
from semdeap.problems.problem import Problem
from semdeap.problems.published_sets import PublishedSet

# Cached, so that ephemeral constants with the same name have the same generator object.
_get_uniform_distribution = functools.cache(UniformDistribution)


class _ConstantFactory:
    """The entry of `pset.primitives` for a type whose only node is the ephemeral constant `constant_class`.

    Above a tree's last level, DEAP's `generate` calls `random.choice` on that entry, which fails on an empty list.
    Indexing this object returns a new constant, as a node without arguments. Iteration yields no function.
    """

    def __init__(self, constant_class: Any) -> None:
        self._constant_class = constant_class

    def __len__(self) -> int:
        return 1

    def __getitem__(self, _index: int) -> gp.Terminal:
        constant = self._constant_class()
        constant.args = ()
        return constant

    def __iter__(self) -> Iterator[gp.Primitive]:
        return iter(())


def _add_published_set(pset: gp.PrimitiveSetTyped, published_set: PublishedSet) -> None:
    """Add the functions and constants of `published_set` to `pset`, which may be typed or untyped."""
    for primitive in published_set.functions:
        gp.PrimitiveSetTyped.addPrimitive(pset, primitive, [pset.ret] * primitive.arity, pset.ret, primitive.name)
    if distribution := published_set.constants:
        name = f"{distribution.family.name.lower()} {distribution.scale}"
        gp.PrimitiveSetTyped.addEphemeralConstant(pset, name, distribution, pset.ret)
    for primitive, constant_type in published_set.parametric_functions:
        if not pset.terminals.get(constant_type):
            name = constant_type.__name__
            pset.addEphemeralConstant(name, _get_uniform_distribution(*constant_type.bounds), constant_type)
            pset.primitives[constant_type] = _ConstantFactory(pset.mapping[name])
        pset.addPrimitive(primitive, [pset.ret, constant_type], pset.ret, primitive.name)


def _add_named_primitives(pset: gp.PrimitiveSet, problem: Problem, settings: Settings) -> None:
    """Add to `pset` the functions that `settings` names, by default those of `problem`, and the problem's constants."""
    if problem.boolean:
        built_in_primitives = BOOLEAN_PRIMITIVES
        requested_primitives = settings.boolean_primitives
    else:
        built_in_primitives = REAL_PRIMITIVES | SPECIALIZED_PRIMITIVES
        requested_primitives = settings.real_primitives
    for primitive in requested_primitives or problem.functions:
        if isinstance(primitive, Plugin):
            name = primitive.name
            function = primitive.load_object()
            arity = load_plugin_primitive(primitive).arity
        else:
            name = resolve_name(primitive, built_in_primitives, "primitive")
            function = built_in_primitives[name]
            arity = function.arity
        if name in pset.mapping:
            raise InputError(f"two primitives or inputs are named '{name}'")
        # Unlike `PrimitiveSet.addPrimitive`, the base class's method accepts arity 0.
        gp.PrimitiveSetTyped.addPrimitive(pset, function, [object] * arity, object, name)
    for value in problem.constants:
        pset.addTerminal(float(value))


def build_primitive_set(problem: Problem, settings: Settings) -> gp.PrimitiveSetTyped:
    """Return the primitive set for runs on `problem` with `settings`.

    It is strongly typed if it has parametric functions, so that their constants cannot move to other positions.
    """
    published_set = None if settings.real_primitives else problem.published_set
    if published_set and published_set.parametric_functions:
        pset = gp.PrimitiveSetTyped("MAIN", [float] * len(problem.inputs), float)
    else:
        pset = gp.PrimitiveSet("MAIN", len(problem.inputs))
    pset.renameArguments(**dict(zip(pset.arguments, problem.inputs, strict=True)))
    if published_set:
        _add_published_set(pset, published_set)
    else:
        _add_named_primitives(pset, problem, settings)
    if settings.use_ephemeral_constants and not problem.boolean:
        name = f"uniform {settings.min_constant} {settings.max_constant}"
        distribution = _get_uniform_distribution(settings.min_constant, settings.max_constant)
        gp.PrimitiveSetTyped.addEphemeralConstant(pset, name, distribution, pset.ret)
    return pset


def build_objective_config(problem: Problem, settings: Settings) -> ObjectiveConfig:
    """Return the definition of the training error for runs on `problem` with `settings`."""
    loss = settings.get_loss()
    return ObjectiveConfig(
        loss,
        scaling=settings.scaling and not problem.boolean,
        weights=problem.weights,
        labels=problem.values if loss.is_classification else None,
    )


def create_engine(problem: Problem, settings: Settings, memory_mb: float, thread_count: int = 1) -> Engine:
    """Return an engine on the training cases of `problem`, with a cache of `memory_mb` and `thread_count` threads.

    Raises:
        InputError: If the primitives do not suit the problem, or no program can satisfy `max_size`.
    """
    bit_type = bool if problem.boolean else None
    symbol_table = SymbolTable(build_primitive_set(problem, settings), bit_type, len(problem.y))
    if symbol_table.is_boolean != problem.boolean:
        raise InputError("every function in primitives.boolean must map Boolean arguments to a Boolean result")
    objective_config = build_objective_config(problem, settings)
    engine = Engine(symbol_table, problem.X, problem.y, objective_config, memory_mb, thread_count)
    if settings.get_size_limit(engine.objective) < len(engine.objective.targets):
        raise InputError(
            f"max_size ({settings.max_size}) is too small: each output needs one node, plus those of any linear scaling"
        )
    return engine
