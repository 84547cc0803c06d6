"""The solver with each mechanism switched off in turn, on problems that the mechanism is meant for."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from ablation_suites import create_suites
from measurement import BenchmarkOptions, Figure
from scipy import stats

from semdeap import SemanticRegressor
from semdeap.jit.arrays import Array
from semdeap.search.regression.config.solver import DEFAULT_CONFIG, SolverConfig

_SAMPLE_TRIAL_COUNT = 2  # for each mechanism; all mechanisms together take about 45 s a trial
_SCORE_DECIMALS = 2  # smaller differences between two scores are ties


class Ablation(NamedTuple):
    """One mechanism of the solver.

    Attributes:
        settings: The values that switch it off, by their path in `SolverConfig`.
        suite: The name of the trials on which it should matter.
        generations: The budget of each trial.
    """

    settings: Mapping[str, object]
    suite: str
    generations: int = 5

    @property
    def config(self) -> SolverConfig:
        """The default configuration without the mechanism."""
        return DEFAULT_CONFIG.replace_settings(self.settings)


def _disable_mutations(*names: str) -> dict[str, float]:
    return {f"evolution.mutation_weights.{name}": 0.0 for name in names}


ABLATIONS = {
    "sparse-fits": Ablation({"sparse_fits.is_enabled": False}, "thesis", 15),
    "symmetry": Ablation({"symmetry.probability": 0.0}, "symmetric", 20),
    "extrapolation-penalty": Ablation({"extrapolation.is_enabled": False}, "extrapolation"),
    "singularity-shift": Ablation({"singularities.is_enabled": False}, "near-zero"),
    "scale-shrinking": Ablation({"rounding.shrinks_saturated_scales": False}, "indicator"),
    "constant-snapping": Ablation({"snapping.is_enabled": False}, "integer-constant"),
    "rewriting": Ablation({"selection.rewrites_for_display": False}, "michaelis-menten"),
    "robust-loss": Ablation({"restarts.robust_loss_probability": 0.0}, "outliers"),
    "high-leverage-refit": Ablation({"main_population.max_high_leverage_fraction": 0.0}, "outliers"),
    "wrap-mutation": Ablation(_disable_mutations("wrap_factors"), "ternary", 10),
    "saturation-mutation": Ablation(_disable_mutations("add_saturation"), "planck"),
    "additive-model": Ablation({"additive_model.is_enabled": False}, "weak-effects", 15),
    # On a form without parts, evolution does nothing but perturb the constants.
    "constant-perturbation": Ablation({"evolution.is_enabled": False}, "forms"),
    "residual-mutations": Ablation(_disable_mutations("add_term", "replace_factors", "multiply_by_correction"), "laws"),
    "outlier-detection": Ablation({"noise.outliers.default_fraction": 0.0}, "outliers"),
    "heteroscedastic-noise": Ablation({"noise.allows_heteroscedastic": False}, "laws"),
}


def create_regressor(config: SolverConfig, **parameters: Any) -> SemanticRegressor:
    """Return a `SemanticRegressor` with `parameters` that runs the solver under `config`."""

    class ConfiguredRegressor(SemanticRegressor):
        _solver_config = config

    return ConfiguredRegressor(**parameters)


@cache
def score_suite(config: SolverConfig, suite: str, generations: int, max_trial_count: int | None = None) -> Array:
    """Return the scores under `config` of the trials of `suite`, or of `max_trial_count` evenly spaced ones."""

    def fit(X: Array, y: Array, **parameters: Any) -> SemanticRegressor:
        return create_regressor(config, max_generations=generations, random_state=0, **parameters).fit(X, y)

    trials = create_suites()[suite]
    if max_trial_count is not None:
        trials = trials[:: max(1, len(trials) // max_trial_count)][:max_trial_count]
    return np.array([trial(fit) for trial in trials])


def measure_ablation(name: str, ablation: Ablation, max_trial_count: int | None = None) -> Figure:
    """Return the mean score with the mechanism, compared with the scores without it by Wilcoxon's signed-rank test."""
    baseline_scores = score_suite(DEFAULT_CONFIG, ablation.suite, ablation.generations, max_trial_count)
    ablated_scores = score_suite(ablation.config, ablation.suite, ablation.generations, max_trial_count)
    differences = (baseline_scores - ablated_scores).round(_SCORE_DECIMALS)
    p_value = stats.wilcoxon(differences).pvalue if differences.any() else 1.0
    comparison = (
        f"against {ablated_scores.mean():.3g} without; better on {(differences > 0).sum()} and worse on "
        f"{(differences < 0).sum()} of {len(differences)}; p = {p_value:.2g}"
    )
    return Figure(f"{name}: mean score on {ablation.suite}", baseline_scores.mean(), comparison)


def measure_ablations(options: BenchmarkOptions) -> Iterator[Figure]:
    """Compare the solver with and without each mechanism, at a fixed number of generations."""
    max_trial_count = options.select(_SAMPLE_TRIAL_COUNT, None)
    for name, ablation in ABLATIONS.items():
        yield measure_ablation(name, ablation, max_trial_count)
