"""Transforms of the target, such as its square or its logarithm, which may have a simpler formula than the target."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.jit.kernel import Kernel
from semdeap.search.regression.expression.function_set import FormulaGrammar, FunctionSet
from semdeap.search.regression.expression.nodes import GROUP, NodeList, make_factor, make_sum, make_trainable_term

_DIFFERENCE_STEP = 1e-6  # relative step of a finite difference; the derivative is only used as a weight


class TargetTransform(NamedTuple):
    """A transformed target, for which `y = sign * function(target) ** exponent`.

    Attributes:
        target: The transformed values, of shape (rows,).
        derivative: The absolute derivative of y with respect to `target`. As a weight, it converts residuals to the
            units of y.
        symbol: The function's symbol, or `GROUP` for the identity.
        exponent: The power of the function.
        sign: 1 or -1.
    """

    target: Array
    derivative: Array
    symbol: int = GROUP
    exponent: float = 1.0
    sign: float = 1.0

    def build_inverse(self, *terms: NodeList) -> NodeList:
        """Return the formula for y, given the `terms` of a formula for the transformed target."""
        if self.symbol == GROUP and self.exponent == 1:
            return make_sum(*terms)
        outer_function = make_factor(self.symbol, make_sum(*terms), exponent=self.exponent)
        return make_sum(make_trainable_term(self.sign, outer_function))


def _list_outer_exponents(grammar: FormulaGrammar, *, has_one_sign: bool) -> list[float]:
    """Return the exponents of a sum that `grammar` allows. Even powers and roots need a target of one sign."""
    exponents: list[float] = [-1, 3] if grammar.allows_division else [3]
    if has_one_sign:
        exponents.append(2)
        if grammar.allows_roots:
            exponents += [0.5, -0.5] if grammar.allows_division else [0.5]
    return exponents


def _list_power_transforms(y: Array, sign: float, grammar: FormulaGrammar) -> Iterator[TargetTransform]:
    """Yield the roots and powers of `sign * y`."""
    for exponent in _list_outer_exponents(grammar, has_one_sign=bool((sign * y >= 0).all())):
        target = np.sign(sign * y) * np.abs(y) ** (1 / exponent)
        yield TargetTransform(target, np.abs(y / target), GROUP, exponent, sign)


def _list_function_transforms(y: Array, sign: float, function_set: FunctionSet) -> Iterator[TargetTransform]:
    """Yield the inverse on `y` of each invertible unary function. An exponential is multiplied by `sign`."""
    for symbol, primitive in enumerate(function_set.search_functions):
        is_injective = not primitive.period and primitive.parity < 1  # a parity of 1 means even
        if primitive.arity != 1 or not is_injective or not isinstance(primitive.inverse, Kernel):
            continue
        outer_sign = sign if symbol == function_set.grammar.exp else 1.0
        outputs = outer_sign * y
        target = np.array([primitive.inverse(output, 0, 0.0) for output in outputs.tolist()])
        changes = primitive.on_arrays(target * (1 + _DIFFERENCE_STEP)) - outputs
        yield TargetTransform(target, np.abs(changes) / np.abs(_DIFFERENCE_STEP * target), symbol, 1, outer_sign)


def list_target_transforms(y: Array, function_set: FunctionSet) -> list[TargetTransform]:
    """Return the finite, nonconstant transforms of `y` that `function_set` can invert, starting with the identity."""
    sign = float(np.sign(y.sum()) or 1)
    transforms = [
        TargetTransform(y, np.ones(len(y))),
        *_list_power_transforms(y, sign, function_set.grammar),
        *_list_function_transforms(y, sign, function_set),
    ]
    return [
        transform._replace(derivative=np.nan_to_num(transform.derivative, posinf=0))
        for transform in transforms
        if np.isfinite(transform.target @ transform.target) and np.ptp(transform.target) > 0
    ]
