"""Families of nonlinear basis functions, with initial constants adapted to the range of the data."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.primitives.primitive import Primitive
from semdeap.search.regression.config.basis_library import BasisLibraryConfig
from semdeap.search.regression.expression.function_set import FunctionSet
from semdeap.search.regression.expression.nodes import (
    GROUP,
    NodeList,
    make_factor,
    make_sum,
    make_term,
    make_trainable_term,
)

_MIN_ARGUMENT_RANGE = 1e-290  # the reciprocal of a smaller range could overflow
_MIN_PEAK_RANGE = 1e-140  # the same for the reciprocal of its square
_MIN_DISTINCT_VALUES = 3  # any function of an argument with two values is linear in it


def evaluate_monomial(monomial: NodeList, X: Array) -> Array:
    """Return the product of the input factors in `monomial` on each row of `X`."""
    return np.prod([np.ones(len(X)), *(X[:, factor.symbol_index] ** factor.value for factor in monomial)], axis=0)


class BasisFamilies:
    """Generates basis functions, each as the factors of a term. Their arguments are monomials in the same format.

    Args:
        function_set: The functions to apply.
        X: Inputs, of shape (samples, inputs).
        config: Grids of initial constants.
    """

    def __init__(self, function_set: FunctionSet, X: Array, config: BasisLibraryConfig) -> None:
        self._grammar = function_set.grammar
        self._X = X[: config.max_statistics_samples]
        self._config = config
        functions = list(enumerate(function_set.search_functions))
        self._unary_functions = [(symbol, function) for symbol, function in functions if function.arity == 1]
        self._binary_symbols = [symbol for symbol, function in functions if function.arity == 2]
        self._group_exponents: list[float] = [1, 2]
        if self._grammar.allows_division:
            self._group_exponents += [-1, -2]
        if self._grammar.allows_roots:
            self._group_exponents += [0.5, -0.5] if self._grammar.allows_division else [0.5]

    def _apply_unary_functions(
        self, argument: NodeList, max_magnitude: float, negated_argument: NodeList | None = None
    ) -> Iterator[NodeList]:
        """Yield each unary function of the sum `argument`, whose values reach about `max_magnitude`.

        Periodic functions are also squared, and exp is also applied to `negated_argument`.
        """
        for symbol, function in self._unary_functions:
            if max_magnitude < self._config.max_unscaled_argument or function.protection.low == 0:
                yield make_factor(symbol, argument)
                if function.period:
                    yield make_factor(symbol, argument, exponent=2)
                if symbol == self._grammar.exp and negated_argument:
                    yield make_factor(symbol, negated_argument)

    def generate_unscaled_functions(self, monomials: Iterable[NodeList]) -> Iterator[NodeList]:
        """Yield `f(x)` for each unary function f and each x in `monomials`."""
        for monomial in monomials:
            argument = make_sum(make_term(monomial))
            negated_argument = make_sum(make_term(monomial, coefficient=-1.0))
            max_magnitude = np.abs(evaluate_monomial(monomial, self._X)).max()
            yield from self._apply_unary_functions(argument, max_magnitude, negated_argument)

    def generate_pair_functions(self, lefts: Sequence[NodeList], rights: Sequence[NodeList]) -> Iterator[NodeList]:
        """Yield `(x ± y)**p`, `f(x ± y)` and `g(x, y)` for x in `lefts` and a later monomial y in `rights`."""
        for left, right in itertools.product(lefts, rights):
            if not left < right:
                continue
            max_magnitude = np.abs(evaluate_monomial(right, self._X)).max()
            for sign in (1.0, -1.0):
                argument = make_sum(make_term(left), make_term(right, coefficient=sign))
                for exponent in self._group_exponents:
                    yield make_factor(GROUP, argument, exponent=exponent)
                yield from self._apply_unary_functions(argument, max_magnitude)
            if left:
                for symbol in self._binary_symbols:
                    yield make_factor(symbol, make_sum(make_term(left)), make_sum(make_term(right)))

    def _list_centers(self, values: Array) -> Array:
        return np.unique(np.quantile(values, self._config.center_quantiles))

    def _generate_positive_shifts(self, monomial: NodeList, values: Array) -> Iterator[NodeList]:
        """Yield sums `c ± monomial` that are positive on all its `values`."""
        for distance in self._config.singularity_distances:
            margin = distance * np.ptp(values) / 2
            yield make_sum(make_term(monomial), make_trainable_term(margin - values.min()))
            yield make_sum(make_term(monomial, coefficient=-1.0), make_trainable_term(margin + values.max()))

    def _generate_arguments(
        self, symbol: int, function: Primitive, monomial: NodeList, values: Array, frequency_count: int
    ) -> Iterator[NodeList]:
        """Yield sums `a*monomial + b` that map its `values` to where the unary `function` is nonlinear."""
        config = self._config
        half_range = np.ptp(values) / 2
        if function.period:
            for frequency in config.min_frequency + config.frequency_step * np.arange(frequency_count):
                yield make_sum(make_trainable_term(frequency / half_range, monomial))
        elif symbol == self._grammar.exp:
            for rate in config.exponential_rates:
                yield make_sum(make_trainable_term(rate / half_range, monomial))
        elif function.protection.high < np.inf:
            scale = config.domain_coverage * function.protection.high / np.abs(values).max()
            yield make_sum(make_trainable_term(scale, monomial))
        elif function.protection.low > -np.inf:
            yield from self._generate_positive_shifts(monomial, values)
        else:
            yield make_sum(make_trainable_term(config.mean_sigmoid_argument / np.abs(values).mean(), monomial))
            for center in self._list_centers(values):
                linear_term = make_trainable_term(config.sigmoid_steepness / half_range, monomial)
                yield make_sum(linear_term, make_trainable_term(-config.sigmoid_steepness * center / half_range))

    def generate_scaled_functions(self, monomials: Iterable[NodeList], frequency_count: int) -> Iterator[NodeList]:
        """Yield `f(a*x + b)`, `1/(b ± x)` and `g(x, b)` with trainable a and b, for each x in `monomials`.

        Each periodic function is generated at `frequency_count` frequencies.
        """
        for monomial in monomials:
            values = evaluate_monomial(monomial, self._X)
            if not _MIN_ARGUMENT_RANGE < np.ptp(values) < np.inf:
                continue
            if len(np.unique(values[: self._config.distinct_value_samples])) < _MIN_DISTINCT_VALUES:
                continue
            for symbol, function in self._unary_functions:
                for argument in self._generate_arguments(symbol, function, monomial, values, frequency_count):
                    yield make_factor(symbol, argument)
            if self._grammar.allows_division:
                for divisor in self._generate_positive_shifts(monomial, values):
                    yield make_factor(GROUP, divisor, exponent=-1)
            for symbol in self._binary_symbols:
                for center in self._list_centers(values):
                    yield make_factor(symbol, make_sum(make_term(monomial)), make_sum(make_trainable_term(center)))

    def generate_peaks(self, monomials: Iterable[NodeList], center_count: int) -> Iterator[NodeList]:
        """Yield Gaussian and Lorentzian peaks at `center_count` evenly spaced quantiles of each of `monomials`."""
        quantiles = (np.arange(center_count) + 0.5) / center_count
        for monomial in monomials:
            values = evaluate_monomial(monomial, self._X)
            if not np.ptp(values) > _MIN_PEAK_RANGE:
                continue
            widths = np.multiply(self._config.peak_widths, np.ptp(values) / 2)
            for center in np.unique(np.quantile(values, quantiles)):
                square = make_factor(GROUP, make_sum(make_term(monomial), make_trainable_term(-center)), exponent=2)
                for width in widths:
                    if self._grammar.exp >= 0:
                        yield make_factor(self._grammar.exp, make_sum(make_trainable_term(-0.5 / width**2, square)))
                    if self._grammar.allows_division:
                        divisor = make_sum(make_term(square), make_trainable_term(width**2))
                        yield make_factor(GROUP, divisor, exponent=-1)
