"""Snapping constants to simple values, such as 3/2 or 2π, where that shortens the description."""

import math
from typing import NamedTuple

import numpy as np

from semdeap.search.regression.config.selection import SnappingConfig
from semdeap.search.regression.expression.complexity import COEFFICIENT_PRIOR_STD, EXPONENT_PRIOR_STD
from semdeap.search.regression.expression.nodes import iter_children
from semdeap.search.regression.expression.simple_constants import list_simple_constants
from semdeap.search.regression.selection.description_length import (
    DescriptionLengthScorer,
    ScoredFormula,
    get_description_length,
)
from semdeap.search.regression.selection.posterior import ConstantPosterior


class _Snap(NamedTuple):
    """A simple value for one constant. Snaps are ordered by their saving.

    Attributes:
        saving: The expected decrease in description length, in nats.
        value: The simple value.
        cost: Nats to name the value.
        parameter_index: The constant's index in the posterior.
    """

    saving: float
    value: float
    cost: float
    parameter_index: int


def _find_best_snap(posterior: ConstantPosterior, index: int, config: SnappingConfig) -> _Snap:
    """Return the snap of constant `index` with the largest saving, which is -inf if no simple value is near."""
    magnitudes, costs = list_simple_constants()
    estimate = posterior.values[index]
    if posterior.has_log_scale[index]:
        prior_std = COEFFICIENT_PRIOR_STD
    else:
        prior_std = EXPONENT_PRIOR_STD
        costs = np.where(config.exponent_denominator * magnitudes % 1 == 0, costs, math.inf)
    z_scores = np.abs(magnitudes - abs(estimate)) / posterior.compute_standard_error(index)
    savings = math.log(prior_std / posterior.compute_std(index)) - costs - z_scores**2 / 2
    savings = np.where(z_scores < config.max_z_score, savings, -math.inf)
    best = int(savings.argmax())
    return _Snap(savings[best], math.copysign(magnitudes[best], estimate), costs[best], index)


def _snap_greedily(
    scored: ScoredFormula, scorer: DescriptionLengthScorer, excluded_nodes: set[int], min_saving: float
) -> ScoredFormula:
    """Snap constants of `scored` outside `excluded_nodes`, while a snap is expected to save over `min_saving` nats.

    The description length of the result includes the cost of naming the simple values.
    """
    config = scorer.config.snapping
    excluded_nodes = set(excluded_nodes)
    naming_cost = 0.0
    while True:
        posterior = ConstantPosterior(scored)
        indices = [index for index, node in enumerate(scored.parameter_nodes) if node not in excluded_nodes]
        snap = max((_find_best_snap(posterior, index, config) for index in indices), default=None)
        if snap is None or snap.saving <= min_saving:
            return scored._replace(description_length=scored.description_length + naming_cost)

        node = scored.parameter_nodes[snap.parameter_index]
        excluded_nodes.add(node)
        posterior.fix_constant(snap.parameter_index, snap.value)
        formula = posterior.build_formula()
        formula["is_trainable"][node] = False
        snapped = scorer.fit_and_score(formula, scored.noise)
        if snapped.description_length + snap.cost < scored.description_length + config.tolerance:
            scored = snapped
            naming_cost += snap.cost


def snap_constants(scored: ScoredFormula, scorer: DescriptionLengthScorer) -> ScoredFormula:
    """Snap the constants of `scored` that are clearly simple values, or all of them if that is shorter still.

    A form's constants are never snapped. The overall scale of a single term depends on the units of measurement, so it
    is snapped only if the fit is exact.
    """
    config = scorer.config.snapping
    if not config.is_enabled:
        return scored
    excluded_nodes = set(np.flatnonzero(scored.formula["is_fixed_by_form"]).tolist())
    terms = list(iter_children(scored.formula, 0))
    if len(terms) == 1 and not scored.noise_fit.is_exact:
        excluded_nodes.add(terms[0])

    partly_snapped = _snap_greedily(scored, scorer, excluded_nodes, config.min_saving)
    candidates = [scored, partly_snapped]
    if len(set(partly_snapped.parameter_nodes) - excluded_nodes) <= config.max_joint_constants:
        fully_snapped = _snap_greedily(scored, scorer, excluded_nodes, config.min_joint_saving)
        if set(fully_snapped.parameter_nodes) <= excluded_nodes:
            candidates.append(fully_snapped)
    return min(candidates, key=get_description_length)
