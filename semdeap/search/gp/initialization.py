"""Generation of the initial population."""

import numpy as np

from semdeap.config.settings import Settings
from semdeap.config.setup import Setup
from semdeap.engine.engine import Engine
from semdeap.engine.prefix import MAX_PREFIX_LENGTH
from semdeap.jit.arrays import allocate_ints
from semdeap.operators.initialization import InitializationConfig, initialize_population
from semdeap.plugins import Plugin
from semdeap.search.gp.adapters import PluginAdapter
from semdeap.search.gp.population import Offspring


def get_depth_limit(setup: Setup) -> int:
    """Return the smallest `max_depth` among the operators of `setup`."""
    return min(setup_operator.rules.max_depth for setup_operator in setup.mix)


def _get_tree_size_limit(engine: Engine, settings: Settings) -> int:
    """Return the node limit for the tree of one output: an equal part of the program's limit."""
    output_count = len(engine.objective.targets)
    return int(min(settings.get_size_limit(engine.objective) / output_count, MAX_PREFIX_LENGTH))


def _build_config(setup: Setup, size_limit: int) -> InitializationConfig:
    """Return the PTC2 or ramped half-and-half parameters of `setup`, for trees of at most `size_limit` nodes."""
    settings = setup.settings
    if settings.initialization == "ptc2":
        return InitializationConfig(
            min_depth=1,
            max_depth=get_depth_limit(setup),
            grow_probability=0.0,
            min_size=settings.init_min_size,
            max_size=settings.init_max_size,
            size_limit=size_limit,
        )
    return InitializationConfig(
        settings.init_min_depth, settings.init_max_depth, settings.init_grow_probability, size_limit=size_limit
    )


def _needs_attributes(setup: Setup) -> bool:
    """Return whether `setup` has a plugin that can receive individuals, and so set attributes on them."""
    settings = setup.settings
    components = settings.fitness, settings.selection, settings.survival, *settings.statistics
    has_operator_plugin = any(setup_operator.function_plugin for setup_operator in setup.mix)
    return has_operator_plugin or any(isinstance(component, Plugin) for component in components)


def generate_population(engine: Engine, setup: Setup) -> tuple[Offspring, int]:
    """Generate the initial programs in `engine` with the built-in method that `setup` names.

    Returns:
        The programs, and the number of trees generated, including rejected duplicates.
    """
    settings = setup.settings
    output_count = len(engine.objective.targets)
    config = _build_config(setup, _get_tree_size_limit(engine, settings))
    is_semantic = settings.initialization == "semantic"
    # In semantic initialization (thesis Algorithm 5.1), the retry limit includes the first attempt.
    max_attempts = max(settings.init_retries, 1) if is_semantic else settings.init_retries + 1
    roots = allocate_ints(settings.population_size * output_count)
    engine.reserve_nodes(len(roots))
    tree_count = engine.call_kernel(initialize_population, engine.workspace, config, max_attempts, is_semantic, roots)
    attributes = None
    if _needs_attributes(setup):
        attributes = np.array([{} for _ in range(settings.population_size)], object)
    return Offspring(roots.reshape(-1, output_count), attributes), tree_count


def generate_population_with_plugin(
    adapter: PluginAdapter, plugin: Plugin, settings: Settings
) -> tuple[Offspring, int]:
    """Generate the initial programs with one call of `plugin` per output of each program.

    Returns:
        The programs, each with the attributes of its first tree, and the number of trees.
    """
    output_count = len(adapter.engine.objective.targets)
    tree_count = settings.population_size * output_count
    size_limit = _get_tree_size_limit(adapter.engine, settings)
    roots, attributes = adapter.initialize_trees(plugin, settings, tree_count, size_limit)
    return Offspring(roots.reshape(-1, output_count), attributes[::output_count]), tree_count
