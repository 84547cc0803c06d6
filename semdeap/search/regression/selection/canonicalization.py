"""The canonical choice among values of the constants that give the same fit.

It has the lowest frequency that evenly spaced rows allow, phases within half a period, and positive widths.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.objectives.noise import GaussianNoise
from semdeap.search.regression.dataset import Dataset
from semdeap.search.regression.expression.nodes import (
    FACTOR,
    NAMED_CONSTANT,
    find_parent,
    is_input,
    is_named_constant,
    set_constant,
)
from semdeap.search.regression.optimization.evaluator import predict_formula
from semdeap.search.regression.selection.description_length import DescriptionLengthScorer, ScoredFormula
from semdeap.search.regression.selection.estimation import ConstantEstimator

_ANGLE_TOLERANCE = 1e-9  # relative to the angles; a smaller variation is rounding error


def _estimate_spacing(column: Array, max_step_ratio: float) -> float:
    """Return the step of the grid on which the values of `column` lie, if they lie on one.

    Steps of `max_step_ratio` times the smallest one, or more, are ignored.
    """
    steps = np.diff(np.unique(column))
    if not len(steps):
        return math.inf
    return float(steps[steps < max_step_ratio * steps.min()].mean())


def _flip_signs(formula: Array, nodes: Sequence[int]) -> Array:
    """Return a copy of `formula` with the constants at `nodes` negated."""
    formula = formula.copy()
    for node in nodes:
        set_constant(formula, node, -formula["value"][node])
    return formula


def _compute_sign_cost(formula: Array) -> int:
    """Return the total depth of the negative named constants of `formula`. Widths are usually nested deepest."""
    subtree_ends = np.arange(len(formula)) + formula["subtree_size"]
    negative_nodes = np.flatnonzero(is_named_constant(formula) & (formula["value"] < 0))
    return sum(int((subtree_ends[:node] > node).sum()) for node in negative_nodes)


class _PeriodicArgument:
    """The argument of the periodic function at `node` of `formula`, on the first rows of `scorer`.

    Attributes:
        period: The function's period.
        angles: The argument's value on each row.
        phase: The argument's value where all inputs are 0, or 0 if it is undefined there.
    """

    def __init__(self, formula: Array, node: int, scorer: DescriptionLengthScorer) -> None:
        config = scorer.config.canonicalization
        X = scorer.data.X
        self._formula = formula
        self._nodes = slice(node + 1, node + formula[node]["subtree_size"])
        self._function_set = scorer.function_set
        self._X = X[: config.max_rows]
        argument = formula[self._nodes]
        self._input_indices = np.unique(argument["symbol_index"][is_input(argument)])
        self._spacings = np.array(
            [_estimate_spacing(X[:, index], config.max_step_ratio) for index in self._input_indices]
        )

        self.period = self._function_set.functions[formula[node]["symbol"]].period
        self.angles = predict_formula(self._function_set, argument, self._X)
        (phase,) = predict_formula(self._function_set, argument, 0 * X[:1])
        self.phase = float(np.nan_to_num(phase, posinf=0, neginf=0))

    def _remove_aliasing(self) -> tuple[Array, float]:
        """Return angles with the same values of the function and the lowest frequencies, and their phase."""
        X = self._X[:, self._input_indices]
        frequencies = np.linalg.lstsq(X - X.mean(axis=0), self.angles - self.angles.mean())[0]
        nonlinear_range = np.ptp(self.angles - X @ frequencies)
        is_linear = nonlinear_range <= math.sqrt(_ANGLE_TOLERANCE) * np.ptp(self.angles)
        periods_per_step = np.nan_to_num(np.rint(frequencies * self._spacings / self.period), posinf=0, neginf=0)
        excess_frequencies = periods_per_step * is_linear * self.period / self._spacings
        minima = X.min(axis=0)
        return self.angles - (X - minima) @ excess_frequencies, self.phase + minima @ excess_frequencies

    def _fit_angles(self, angles: Array) -> Array:
        """Return a copy of the formula, with the argument's constants fitted to `angles`."""
        data = Dataset(self._X, angles, np.ones(len(angles)), np.arange(len(angles)))
        argument = ConstantEstimator(self._function_set, data, GaussianNoise()).fit(self._formula[self._nodes])
        formula = self._formula.copy()
        for node in np.flatnonzero(argument["is_trainable"]).tolist():
            set_constant(formula, self._nodes.start + node, argument["value"][node])
        return formula

    def list_variants(self) -> Iterator[Array]:
        """Yield formulas in which the function has the same values, or their negatives."""
        angles, phase = self._remove_aliasing()
        for sign, shift in itertools.product((1, -1), (0.0, self.period / 2)):
            period_count = round((sign * phase + shift) / self.period)
            variant = sign * angles + shift - period_count * self.period
            if not np.allclose(variant, self.angles):
                yield self._fit_angles(variant)
        if not np.allclose(angles, self.angles):  # the argument may have no phase to reduce
            yield self._fit_angles(angles)


class _Canonicalizer:
    """Searches among the formulas that differ from `scored` only in their constants, and fit equally well."""

    def __init__(self, scored: ScoredFormula, scorer: DescriptionLengthScorer) -> None:
        self._scored = scored
        self._scorer = scorer
        self._config = scorer.config.canonicalization
        formula = scored.formula
        self._named_nodes = [
            node for node in scored.parameter_nodes.tolist() if formula[node]["symbol"] == NAMED_CONSTANT
        ]
        function_nodes = np.flatnonzero((formula["node_type"] == FACTOR) & (formula["symbol"] >= 0)).tolist()
        self._periodic_nodes = [
            node
            for node in function_nodes
            if scorer.function_set.functions[formula[node]["symbol"]].period
            and formula["is_trainable"][node + 1 : node + formula[node]["subtree_size"]].any()
        ]

    def _compute_sort_key(self, formula: Array) -> tuple[float, ...]:
        """Return a key by which the canonical `formula` sorts first."""
        arguments = [_PeriodicArgument(formula, node, self._scorer) for node in self._periodic_nodes]
        cycle_count = sum(np.ptp(argument.angles) / argument.period for argument in arguments)
        phase_period_count = sum(abs(round(argument.phase / argument.period)) for argument in arguments)
        total_phase = sum(abs(argument.phase) for argument in arguments)

        # A phase may have either sign, so it is made positive before the signs are counted.
        with_positive_phases = formula.copy()
        for node, argument in zip(self._periodic_nodes, arguments, strict=True):
            for named_node in self._named_nodes:
                flipped = _PeriodicArgument(_flip_signs(formula, [named_node]), node, self._scorer)
                shifts = flipped.angles - argument.angles
                if shifts.any() and np.ptp(shifts) <= _ANGLE_TOLERANCE * np.abs(argument.angles).max():
                    set_constant(with_positive_phases, named_node, 1.0)
        sign_cost = _compute_sign_cost(with_positive_phases)
        return round(cycle_count, 1), phase_period_count, sign_cost, round(total_phase, 1)

    def _list_sign_variants(self, formula: Array, nodes: list[int]) -> Iterator[Array]:
        """Yield `formula` with the signs of none, and then of a few, of the constants at `nodes` changed."""
        flip_sets = itertools.chain.from_iterable(
            itertools.combinations(nodes, count) for count in range(self._config.max_flipped_constants + 1)
        )
        for flipped_nodes in itertools.islice(flip_sets, self._config.max_flip_sets):
            yield _flip_signs(formula, flipped_nodes)

    def _has_same_fit(self, formula: Array) -> bool:
        """Return whether the predictions of `formula` differ from the original's by less than the noise."""
        noise_fit = self._scored.noise_fit
        changes = noise_fit.weights * (self._scorer.predict(formula) - self._scored.predictions)
        return bool(np.sum(np.square(changes / noise_fit.std)) < 2 * self._config.max_fit_loss)

    def _select_variant(self, formula: Array, variants: Iterable[Array], nodes: list[int]) -> Array:
        """Return the canonical one of `formula` and those `variants` that have its fit once signs at `nodes` change."""
        candidates = (candidate for variant in variants for candidate in self._list_sign_variants(variant, nodes))
        return min([formula, *filter(self._has_same_fit, candidates)], key=self._compute_sort_key)

    def find_canonical_formula(self) -> Array:
        """Return the canonical formula, which is the original object if nothing changes."""
        formula = self._scored.formula
        for node in self._periodic_nodes:
            sign_nodes = self._named_nodes
            term = find_parent(formula, node)
            if not sign_nodes and formula[term]["is_trainable"]:
                sign_nodes = [term]  # outside a form, only this coefficient may have to change sign
            variants = _PeriodicArgument(formula, node, self._scorer).list_variants()
            formula = self._select_variant(formula, variants, sign_nodes)
        if (formula["value"][self._named_nodes] < 0).any():
            formula = self._select_variant(formula, [formula], self._named_nodes)
        return formula


def canonicalize_constants(scored: ScoredFormula, scorer: DescriptionLengthScorer) -> ScoredFormula:
    """Return `scored`, or a formula with the same structure and fit whose constants are canonical."""
    return scorer.refit_equivalent(scored, _Canonicalizer(scored, scorer).find_canonical_formula())
