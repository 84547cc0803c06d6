"""The settings of one run, and the parameter keys that set them."""

import math
from dataclasses import dataclass
from typing import Annotated, Any

from semdeap.config.selection_inputs import FitnessFormat, get_fitness_format
from semdeap.errors import InputError
from semdeap.objectives.losses import LOSSES, Loss, resolve_loss
from semdeap.objectives.objective import Objective
from semdeap.plugins import Plugin
from semdeap.primitives.built_in import BOOLEAN_PRIMITIVES, REAL_PRIMITIVES, SPECIALIZED_PRIMITIVES
from semdeap.settings_schema import Key, get_key_fields

MAX_GENERATIONS = 10**7
SCALING_NODE_COUNT = 4  # nodes that linear scaling adds to each output: two constants, `mul` and `add`
LEXICASE_SELECTIONS = ("lexicase", "epsilon-lexicase")
TOURNAMENT_SELECTIONS = ("tournament", "double-tournament")


@dataclass(frozen=True)
class Settings:
    """The settings of a run, except those of its operators. The defaults are those of the thesis.

    A scalar field is documented by its `Key`, which holds its name in parameter files, its help text and its bounds.
    The remaining fields name components, and are documented in `COMPONENT_KEYS`.
    """

    population_size: Annotated[int, Key("population", "number of programs in a generation", 1, 10**6)] = 500
    generations: Annotated[
        int, Key("generations", "number of generations, including the initial population", 1, MAX_GENERATIONS)
    ] = 100
    max_evaluations: Annotated[
        int, Key("max_evaluations", "maximum number of program evaluations in a run; 0 for no limit", 0, 10**15)
    ] = 0
    max_size: Annotated[int, Key("max_size", "maximum number of nodes in a child; 0 for no limit", 0, 10**15)] = 0
    tournament_size: Annotated[int, Key("tournament.size", "number of programs in a tournament", 1, 10**6)] = 3
    parsimony_size: Annotated[
        float, Key("tournament.parsimony", "twice the probability that the smaller program wins", 1, 2)
    ] = 1.4
    elite_count: Annotated[int, Key("elitism", "number of best programs that survive unchanged", 0, 10**6)] = 0

    init_min_depth: Annotated[int, Key("init.min_depth", "minimum depth limit of an initial tree", 1, 17)] = 2
    init_max_depth: Annotated[int, Key("init.max_depth", "maximum depth limit of an initial tree", 1, 17)] = 6
    init_grow_probability: Annotated[float, Key("init.grow", "probability of Grow rather than Full", 0, 1)] = 0.5
    init_min_size: Annotated[int, Key("init.min_size", "minimum target size for PTC2", 1, 10**5)] = 3
    init_max_size: Annotated[int, Key("init.max_size", "maximum target size for PTC2", 1, 10**5)] = 25
    init_retries: Annotated[int, Key("init.retries", "retries before a duplicate tree is accepted", 0, 10**4)] = 100

    use_ephemeral_constants: Annotated[
        bool, Key("constants.ephemeral", "add ephemeral random constants to real-valued problems")
    ] = False
    min_constant: Annotated[float, Key("constants.low", "lower bound of ephemeral constants", -1e15, 1e15)] = -1.0
    max_constant: Annotated[float, Key("constants.high", "upper bound of ephemeral constants", -1e15, 1e15)] = 1.0
    scaling: Annotated[bool, Key("scaling", "apply linear scaling to the outputs of every program")] = False

    success_threshold: Annotated[
        float, Key("success.threshold", "a run succeeds if its error is 0 or below this value", 0)
    ] = 0.0
    stop_on_success: Annotated[bool, Key("success.stop", "stop a run when its error is 0")] = True
    shrink_attempts: Annotated[
        int, Key("success.shrink", "number of attempts to minimize an exact Boolean program", 0, 10**9)
    ] = 0
    min_seconds: Annotated[
        float, Key("cpu.min_seconds", "continue past the last generation until this CPU time", 0, 1e7)
    ] = 0.0
    max_seconds: Annotated[float, Key("cpu.max_seconds", "CPU time limit of a run; 0 for no limit", 0, 1e7)] = 0.0

    library_prefers_smallest: Annotated[
        bool, Key("library.smallest", "among equivalent subtrees, prefer minimum size to minimum depth")
    ] = False

    case_count: Annotated[
        int, Key("cases.count", "number of training cases of a benchmark; 0 for the published number", 0, 10**6)
    ] = 0
    case_set: Annotated[int, Key("cases.set", "0 for evenly spaced cases; n for the nth random set", 0, 2**31)] = 0
    resample_each_run: Annotated[
        bool, Key("cases.each_run", "resample the training cases, or a table's holdout set, for every run")
    ] = False
    case_sample_fraction: Annotated[
        float, Key("cases.sample", "fraction of the cases that is sampled in every generation", 1e-6, 1)
    ] = 1.0

    island_count: Annotated[int, Key("islands.count", "number of subpopulations", 1, 10**4)] = 1
    migration_interval: Annotated[
        int, Key("islands.interval", "number of generations between migrations", 1, MAX_GENERATIONS)
    ] = 10
    migrant_count: Annotated[
        int, Key("islands.migrants", "number of best programs that are copied to the next island", 0, 10**6)
    ] = 1

    subgoal_weight: Annotated[
        float, Key("subgoal.weight", "weight of the subgoal term (α of Equation 7.8.1); the prefix B sets it", 0, 1)
    ] = 0.0

    fitness: str | Plugin = "manhattan"
    selection: str | Plugin = "tournament"
    survival: str | Plugin = "generational"
    initialization: str | Plugin = "ramped"
    statistics: tuple[str | Plugin, ...] = ()
    real_primitives: tuple[str | Plugin, ...] = ()
    boolean_primitives: tuple[str | Plugin, ...] = ()

    @property
    def selection_format(self) -> FitnessFormat:
        """The form of fitness that `selection` requires if it is a plugin; otherwise `FitnessFormat.ERROR`."""
        if isinstance(self.selection, Plugin):
            return get_fitness_format(self.selection)
        return FitnessFormat.ERROR

    def get_loss(self) -> Loss:
        """Return the loss that `fitness` names."""
        if isinstance(self.fitness, Plugin):
            return resolve_loss(self.fitness.bind_keywords())
        return resolve_loss(self.fitness)

    def get_size_limit(self, objective: Objective) -> float:
        """Return the maximum size of an evolving program: `max_size`, less the scaling nodes of `objective`."""
        if not self.max_size:
            return math.inf
        if not objective.uses_scaling:
            return self.max_size
        return self.max_size - SCALING_NODE_COUNT * len(objective.targets)

    def is_success(self, error: float) -> bool:
        """Return whether a run with the training error `error` counts as a success."""
        return error == 0 or bool(self.success_threshold and error < self.success_threshold)

    def to_parameters(self) -> dict[str, Any]:
        """Return all settings as YAML-serializable values, by parameter key."""
        return {key: _serialize_value(getattr(self, field_name)) for key, field_name in FIELD_NAMES.items()}

    def validate(self) -> Settings:
        """Return these settings, or raise `InputError` if they contradict each other."""
        self._check_ranges()
        self._check_population_size()
        self._check_components()
        return self

    def _check_ranges(self) -> None:
        """Raise `InputError` if the lower bound of a range exceeds its upper bound."""
        ranges = [
            ("init.min_depth", self.init_min_depth, "init.max_depth", self.init_max_depth),
            ("init.min_size", self.init_min_size, "init.max_size", self.init_max_size),
            ("constants.low", self.min_constant, "constants.high", self.max_constant),
            ("cpu.min_seconds", self.min_seconds, "cpu.max_seconds", self.max_seconds or math.inf),
        ]
        for low_key, low, high_key, high in ranges:
            if low > high:
                raise InputError(f"{low_key} ({low}) is above {high_key} ({high})")

    def _check_population_size(self) -> None:
        """Raise `InputError` if the population is too small for its elites and migrants, or exceeds the budget."""
        if self.elite_count >= self.population_size:
            raise InputError(f"elitism ({self.elite_count}) must be below population ({self.population_size})")
        island_size = self.population_size // self.island_count
        if self.island_count > 1 and max(self.elite_count, self.migrant_count) >= island_size:
            raise InputError(
                f"elitism ({self.elite_count}) and islands.migrants ({self.migrant_count}) "
                f"must be below each island's population ({island_size})"
            )
        initial_evaluations = self.population_size * self.case_sample_fraction
        if self.case_sample_fraction < 1:
            initial_evaluations += 1  # the best program is evaluated on all cases
        if 0 < self.max_evaluations < initial_evaluations:
            raise InputError(
                f"max_evaluations ({self.max_evaluations}) is too low for the first generation, "
                f"which needs {math.ceil(initial_evaluations)}"
            )

    def _check_components(self) -> None:
        """Raise `InputError` if the selection or a statistic is incompatible with another setting."""
        if self.case_sample_fraction < 1 and (self.subgoal_weight or "outcomes" in self.statistics):
            raise InputError(
                f"cases.sample ({self.case_sample_fraction}) changes the cases in every generation, "
                "so it cannot be combined with the prefix B or with the statistic outcomes"
            )
        selection_format = self.selection_format
        if selection_format is FitnessFormat.ERROR_AND_SIZE:
            raise InputError(
                "selection ranks by several objectives and returns the whole population; set it as survival instead"
            )
        uses_case_errors = self.selection in LEXICASE_SELECTIONS or selection_format is FitnessFormat.CASE_ERRORS
        if self.subgoal_weight and uses_case_errors:
            raise InputError(
                "lexicase selection uses per-case errors, so it cannot be combined with "
                f"the prefix B or subgoal.weight ({self.subgoal_weight})"
            )


def _serialize_value(value: Any) -> Any:
    """Return `value` with tuples converted to lists, and plugins to their descriptions."""
    if isinstance(value, tuple):
        return [_serialize_value(element) for element in value]
    if isinstance(value, Plugin):
        return value.get_description()
    return value


@dataclass(frozen=True)
class ComponentKey:
    """A parameter key whose value names a component: a built-in, an entry point, or `module:attribute`.

    Attributes:
        field_name: The field of `Settings` that the key sets.
        plugin_type: The category of entry points that the key accepts.
        built_in_names: The built-in components.
        help: The description that `semdeap list` prints.
        is_list: Whether the key takes a list of components.
    """

    field_name: str
    plugin_type: str
    built_in_names: tuple[str, ...]
    help: str
    is_list: bool = False


COMPONENT_KEYS = {
    "fitness": ComponentKey("fitness", "fitnesses", tuple(LOSSES), "loss function"),
    "survival": ComponentKey("survival", "survivals", ("generational", "plus", "nsga2"), "survivor selection"),
    "selection": ComponentKey(
        "selection", "selections", (*TOURNAMENT_SELECTIONS, *LEXICASE_SELECTIONS), "parent selection"
    ),
    "initialization": ComponentKey(
        "initialization", "initializations", ("ramped", "semantic", "ptc2"), "population initialization"
    ),
    "statistics": ComponentKey(
        "statistics", "statistics", ("test_error", "quartiles", "outcomes"), "additional statistics", is_list=True
    ),
    "primitives.real": ComponentKey(
        "real_primitives",
        "primitives",
        (*REAL_PRIMITIVES, *SPECIALIZED_PRIMITIVES),
        "function set of real-valued problems",
        is_list=True,
    ),
    "primitives.boolean": ComponentKey(
        "boolean_primitives", "primitives", tuple(BOOLEAN_PRIMITIVES), "function set of Boolean problems", is_list=True
    ),
}

# The scalar fields of `Settings`, by parameter key.
SETTINGS_FIELDS = get_key_fields(Settings)

# The name of every field of `Settings`, by parameter key.
FIELD_NAMES = {key: field.name for key, field in SETTINGS_FIELDS.items()}
FIELD_NAMES |= {key: component.field_name for key, component in COMPONENT_KEYS.items()}
