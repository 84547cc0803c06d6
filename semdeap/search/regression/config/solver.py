"""`SolverConfig`: every tunable setting of the symbolic regression solver."""

from collections.abc import Mapping
from dataclasses import dataclass, field, is_dataclass
from typing import Any, Self

from semdeap.objectives.noise_config import NoiseConfig
from semdeap.search.regression.config.basis_library import BasisLibraryConfig
from semdeap.search.regression.config.evolution import EvolutionConfig
from semdeap.search.regression.config.initialization import (
    AdditiveModelConfig,
    InitialFormulaConfig,
    SparseFitConfig,
    SymmetryConfig,
)
from semdeap.search.regression.config.limits import BudgetConfig, SizeConfig
from semdeap.search.regression.config.multinomial import MultinomialConfig
from semdeap.search.regression.config.optimizer import OptimizerConfig
from semdeap.search.regression.config.scheduling import MainPopulationConfig, RestartConfig, SchedulerConfig
from semdeap.search.regression.config.scoring import ExtrapolationConfig, ScoringConfig
from semdeap.search.regression.config.selection import (
    CanonicalizationConfig,
    HeavyTailConfig,
    InferenceConfig,
    RoundingConfig,
    SelectionConfig,
    SingularityConfig,
    SnappingConfig,
)


def _replace_setting[Section](section: Section, path: str, value: object) -> Section:
    """Return a copy of the dataclass `section` in which the setting at the dotted `path` is `value`."""
    name, _, nested_path = path.partition(".")
    fields: dict[str, Any] = vars(section) if is_dataclass(section) else {}
    if name not in fields:
        raise ValueError(f"{type(section).__name__} has no setting {name!r}")
    if nested_path:
        value = _replace_setting(fields[name], nested_path, value)
    return type(section)(**fields | {name: value})


@dataclass(frozen=True)
class SolverConfig:
    """The settings of the solver, in sections that follow the order of a fit.

    Each section documents its settings' units and purposes. The record is internal: users set only the estimators'
    parameters, while ablations and tests derive other configurations with `replace_settings`.
    """

    budget: BudgetConfig = field(default_factory=BudgetConfig)
    size: SizeConfig = field(default_factory=SizeConfig)
    noise: NoiseConfig = field(default_factory=NoiseConfig)

    initialization: InitialFormulaConfig = field(default_factory=InitialFormulaConfig)
    basis_library: BasisLibraryConfig = field(default_factory=BasisLibraryConfig)
    sparse_fits: SparseFitConfig = field(default_factory=SparseFitConfig)
    symmetry: SymmetryConfig = field(default_factory=SymmetryConfig)

    scheduler: SchedulerConfig = field(default_factory=SchedulerConfig)
    restarts: RestartConfig = field(default_factory=RestartConfig)
    main_population: MainPopulationConfig = field(default_factory=MainPopulationConfig)
    evolution: EvolutionConfig = field(default_factory=EvolutionConfig)
    optimizer: OptimizerConfig = field(default_factory=OptimizerConfig)
    additive_model: AdditiveModelConfig = field(default_factory=AdditiveModelConfig)

    scoring: ScoringConfig = field(default_factory=ScoringConfig)
    extrapolation: ExtrapolationConfig = field(default_factory=ExtrapolationConfig)

    selection: SelectionConfig = field(default_factory=SelectionConfig)
    singularities: SingularityConfig = field(default_factory=SingularityConfig)
    heavy_tails: HeavyTailConfig = field(default_factory=HeavyTailConfig)
    canonicalization: CanonicalizationConfig = field(default_factory=CanonicalizationConfig)
    snapping: SnappingConfig = field(default_factory=SnappingConfig)
    inference: InferenceConfig = field(default_factory=InferenceConfig)
    rounding: RoundingConfig = field(default_factory=RoundingConfig)
    multinomial: MultinomialConfig = field(default_factory=MultinomialConfig)

    def replace_settings(self, settings: Mapping[str, object]) -> Self:
        """Return a copy with other values, by dotted path, such as `{"symmetry.probability": 0.0}`.

        Raises:
            ValueError: If a key of `settings` names no setting.
        """
        config = self
        for path, value in settings.items():
            config = _replace_setting(config, path, value)
        return config


DEFAULT_CONFIG = SolverConfig()
