"""Multinomial logistic regression on the terms of a classifier's formulas.

Each class's formula comes from a search against all other classes. Here their outer coefficients are refitted as one
softmax model with a ridge prior. Where the classes are nearly separable, many formulas fit perfectly and the shortest
often generalizes poorly, so inputs are added as linear terms if they widen the margin.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from semdeap.jit.arrays import Array
from semdeap.objectives.cross_entropy import compute_softmax_cross_entropies
from semdeap.search.regression.config.multinomial import MultinomialConfig
from semdeap.search.regression.dataset import Dataset, PreparedData
from semdeap.search.regression.expression.complexity import compute_structure_cost, count_printed_nodes
from semdeap.search.regression.expression.function_set import FunctionSet
from semdeap.search.regression.expression.nodes import (
    NodeList,
    get_subtree_nodes,
    iter_children,
    make_input_factor,
    make_sum,
    make_trainable_term,
    to_formula,
)
from semdeap.search.regression.optimization.evaluator import predict_formula
from semdeap.search.regression.selection.estimation import predict_in_blocks

_PROBABILITY_BOUNDS = (1e-300, 1 - 1e-16)  # keep the log-odds finite


class _Term(NamedTuple):
    """A candidate term of the multinomial model.

    Attributes:
        factors: Its factors, without a coefficient.
        formula_index: The formula that it comes from, or None for an added input, which any formula may use.
    """

    factors: NodeList
    formula_index: int | None

    @property
    def is_added(self) -> bool:
        """Whether it is an added input."""
        return self.formula_index is None

    @property
    def formula(self) -> Array:
        """The term as a formula, with a trainable coefficient of 1."""
        return to_formula(make_sum(make_trainable_term(1.0, self.factors)))


class _MultinomialFit(NamedTuple):
    """Formulas that were fitted as one model.

    Attributes:
        description_length: The penalized loss, plus a cost for each term that is not a linear term, in nats.
        formulas: A formula for each modelled class.
        has_added_inputs: Whether some formula has an added input.
    """

    description_length: float
    formulas: list[Array]
    has_added_inputs: bool


def _list_formula_terms(formulas: Sequence[Array]) -> list[_Term]:
    """Return the outermost terms of `formulas`, without the intercepts."""
    terms = []
    for formula_index, formula in enumerate(formulas):
        for term_node in iter_children(formula, 0):
            _, *factors = get_subtree_nodes(formula, term_node)
            if factors:
                terms.append(_Term(factors, formula_index))
    return terms


def _list_input_terms(data: Dataset, max_count: int) -> list[_Term]:
    """Return a term for each of the `max_count` inputs whose standardized means differ most between the classes."""
    varying_inputs = np.flatnonzero(np.ptp(data.X, axis=0) > 0)
    X = data.X[:, varying_inputs]
    class_means = [X[data.y == label].mean(axis=0) for label in np.unique(data.y)]
    separations = np.std(class_means, axis=0) / X.std(axis=0)
    selected_inputs = np.sort(varying_inputs[np.argsort(-separations)[:max_count]])
    return [_Term(make_input_factor(index), None) for index in selected_inputs]


def _add_reference_class(scores: Array) -> Array:
    """Return `scores` with a column for every class. Of two classes, the first has no formula and a score of 0."""
    return scores if scores.shape[1] > 1 else np.column_stack([np.zeros(len(scores)), scores])


def _compute_score_offsets(prepared: PreparedData) -> Array:
    """Return what the class weights of `prepared` add to each formula."""
    offsets = prepared.class_offsets
    return offsets - offsets.mean() if len(offsets) > 2 else offsets[1:] - offsets[0]


class _MultinomialFitter:
    """Selects and fits terms of formulas of at most `max_size` printed nodes, on the labels of `prepared`."""

    def __init__(
        self, prepared: PreparedData, function_set: FunctionSet, max_size: int, config: MultinomialConfig
    ) -> None:
        self._data = prepared.data
        self._offsets = _compute_score_offsets(prepared)
        self._formula_count = len(self._offsets)
        self._function_set = function_set
        self._max_size = max_size
        self._config = config

    def _fit_weights(self, design: Array, prior_stds: Array, initial_weights: Array) -> tuple[Array, float]:
        """Return the maximum a posteriori weights and their penalized loss.

        Args:
            design: Shape (rows, terms + 1).
            prior_stds: Shape (terms + 1, formulas), like the weights. A weight whose prior is 0 stays 0.
        """
        labels = self._data.y.astype(int)
        row_weights = self._data.weights**2

        def compute_loss_and_gradient(z_scores: Array) -> tuple[float, Array]:
            scores = design @ (prior_stds * z_scores.reshape(prior_stds.shape))
            losses, score_gradient = compute_softmax_cross_entropies(_add_reference_class(scores), labels)
            score_gradient = row_weights[:, np.newaxis] * score_gradient[:, -self._formula_count :]
            gradient = prior_stds * (design.T @ score_gradient)
            return z_scores @ z_scores / 2 + row_weights @ losses, z_scores + gradient.ravel()

        initial_z_scores = np.divide(initial_weights, prior_stds, out=np.zeros_like(prior_stds), where=prior_stds > 0)
        solution = optimize.minimize(
            compute_loss_and_gradient,
            initial_z_scores.ravel(),
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": self._config.max_iterations},
        )
        return prior_stds * solution.x.reshape(prior_stds.shape), solution.fun

    def _select_terms_to_drop(self, weights: Array, sizes: Array, terms: list[_Term]) -> list[int]:
        """Return the indices of the `terms` of one formula to drop next: those with the least weight for their size."""
        config = self._config
        active = np.flatnonzero(weights)
        by_importance = active[np.argsort(-np.square(weights[active]) / sizes[active], kind="stable")]
        formula_sizes = 1 + np.cumsum(sizes[by_importance])
        if len(active) and formula_sizes[-1] > self._max_size:
            kept_size = max(self._max_size, config.min_kept_size_fraction * formula_sizes[-1])
            return by_importance[formula_sizes > kept_size].tolist()
        weak_inputs = [
            index
            for index in by_importance.tolist()
            if terms[index].is_added and abs(weights[index]) < config.min_added_weight
        ]
        drop_count = math.ceil(config.dropped_weak_fraction * len(weak_inputs))
        return weak_inputs[-drop_count:]

    def _create_prior_stds(self, terms: list[_Term]) -> Array:
        """Return the prior of each weight: 1 where a formula may use one of `terms`, and otherwise 0."""
        prior_stds = np.full((len(terms) + 1, self._formula_count), self._config.intercept_prior_std)
        for formula_index in range(self._formula_count):
            searched_factors = [term.factors for term in terms if term.formula_index == formula_index]
            prior_stds[:-1, formula_index] = [
                term.formula_index == formula_index or (term.is_added and term.factors not in searched_factors)
                for term in terms
            ]
        return prior_stds

    def _eliminate_backward(self, design: Array, terms: list[_Term]) -> tuple[Array, float]:
        """Fit all allowed `terms`, and drop some until none is superfluous. Return the weights and their loss."""
        sizes = np.array([count_printed_nodes(term.formula) + 1 for term in terms])
        prior_stds = self._create_prior_stds(terms)
        weights = np.zeros_like(prior_stds)
        while True:
            weights, loss = self._fit_weights(design, prior_stds, weights)
            dropped_terms = [self._select_terms_to_drop(column, sizes, terms) for column in weights[:-1].T]
            if not any(dropped_terms):
                return weights, loss
            for formula_index, term_indices in enumerate(dropped_terms):
                prior_stds[term_indices, formula_index] = 0

    def fit_terms(self, terms: list[_Term]) -> _MultinomialFit:
        """Return the model that backward elimination selects from `terms`."""
        columns = [predict_formula(self._function_set, term.formula, self._data.X) for term in terms]
        values = np.array(columns).reshape(-1, self._data.row_count).T
        means = values.mean(axis=0)
        stds = values.std(axis=0)
        stds[~(stds > 0)] = math.inf
        design = np.column_stack([np.nan_to_num((values - means) / stds), np.ones(len(values))])

        weights, loss = self._eliminate_backward(design, terms)
        weights[-1] += self._offsets
        if self._formula_count > 1:
            # A common shift changes no probability. This one keeps each score near its class's log-odds.
            weights[-1] -= np.sort(design @ weights)[:, -2:].mean()
        coefficients = weights[:-1] / stds[:, np.newaxis]
        intercepts = weights[-1] - np.nan_to_num(means) @ coefficients

        formulas = []
        for column, intercept in zip(coefficients.T, intercepts, strict=True):
            formula_terms = [
                make_trainable_term(column[index], terms[index].factors) for index in np.flatnonzero(column)
            ]
            formulas.append(to_formula(make_sum(*formula_terms, make_trainable_term(intercept))))
        used_terms = [term for term, row in zip(terms, coefficients, strict=True) if row.any()]
        grammar = self._function_set.grammar
        term_cost = sum(
            compute_structure_cost(grammar, term.formula, False) - grammar.input_cost for term in used_terms
        )
        description_length = loss + self._config.structure_cost_weight * term_cost
        return _MultinomialFit(description_length, formulas, any(term.is_added for term in used_terms))


def _compute_class_scores(formulas: Sequence[Array], prepared: PreparedData, function_set: FunctionSet) -> Array:
    """Return each class's score without the class weights, in the shape (rows, classes)."""
    scores = np.column_stack([predict_in_blocks(formula, prepared.data.X, function_set) for formula in formulas])
    return _add_reference_class(scores - _compute_score_offsets(prepared))


def refit_multinomial(
    formulas: Sequence[Array],
    prepared: PreparedData,
    function_set: FunctionSet,
    max_size: int,
    config: MultinomialConfig,
) -> list[Array] | None:
    """Return `formulas` refitted as one model, or None if the single formula of two classes is best left unchanged.

    Args:
        prepared: The rows, whose target is the index of each row's class.
        max_size: The maximum number of printed nodes of each formula.
    """
    data = prepared.data
    is_misclassified = _compute_class_scores(formulas, prepared, function_set).argmax(axis=1) != data.y
    formula_terms = _list_formula_terms(formulas)
    input_terms = _list_input_terms(data, config.max_added_inputs)
    is_multiclass = len(formulas) > 1
    if np.average(is_misclassified, weights=data.weights**2) < config.max_separable_error:
        term_sets = [formula_terms + input_terms, input_terms]
    elif is_multiclass:
        term_sets = [formula_terms + input_terms]
    else:
        return None
    fitter = _MultinomialFitter(prepared, function_set, max_size, config)
    best = min(map(fitter.fit_terms, term_sets), key=lambda fit: fit.description_length)
    return best.formulas if is_multiclass or best.has_added_inputs else None


def compute_log_odds(formulas: Sequence[Array], prepared: PreparedData, function_set: FunctionSet) -> Array:
    """Return the unweighted log-odds of each formula's class against the others, in the shape (rows, formulas)."""
    probabilities = special.softmax(_compute_class_scores(formulas, prepared, function_set), axis=1)
    return special.logit(probabilities[:, -len(formulas) :].clip(*_PROBABILITY_BOUNDS))
