"""Rewriting a final formula into an equivalent one that is easier to read, and has no more constants."""

from collections.abc import Iterator

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.search.regression.expression.function_set import FunctionSet
from semdeap.search.regression.expression.nodes import (
    FACTOR,
    FORM_PART,
    GROUP,
    INPUT,
    NAMED_CONSTANT,
    Node,
    NodeList,
    find_parent,
    get_subtree_nodes,
    is_named_constant,
    iter_children,
    make_factor,
    make_input_factor,
    make_sum,
    make_term,
    make_trainable_term,
    replace_subtree,
    to_nodes,
)
from semdeap.search.regression.expression.simplification import simplify_copy
from semdeap.search.regression.expression.to_program import convert_to_program

_NO_FACTORS: tuple[Node, ...] = ()  # the key of a sum's constant term


def _list_argument_terms(formula: Array, factor: int) -> list[int]:
    """Return the terms of all arguments of `factor`."""
    return [term for argument in iter_children(formula, factor) for term in iter_children(formula, argument)]


def _get_factor_nodes(formula: Array, term: int) -> NodeList:
    """Return the nodes of all factors of `term`."""
    return get_subtree_nodes(formula, term)[1:]


def _clear_nested_fractions(formula: Array, divisor: int) -> Iterator[NodeList]:
    """Yield `formula` without a fraction inside the group at `divisor`: `a/(1/s + b)` becomes `a*s/(1 + b*s)`."""
    terms = _list_argument_terms(formula, divisor)
    factors = [factor for term in terms for factor in iter_children(formula, term)]
    for record in formula[factors]:
        if record["symbol"] == INPUT and record["value"] < 0 and not record["is_trainable"]:
            multiplier = make_input_factor(record["symbol_index"], -record["value"])
            new_terms = [
                make_trainable_term(formula[term]["value"], _get_factor_nodes(formula, term), multiplier)
                for term in terms
            ]
            yield replace_subtree(formula, divisor, multiplier + make_factor(GROUP, make_sum(*new_terms), exponent=-1))


def _index_terms_by_factors(formula: Array, sum_node: int) -> dict[tuple[Node, ...], int]:
    """Return the terms of `sum_node`, keyed by the nodes of their factors."""
    return {tuple(_get_factor_nodes(formula, term)): term for term in iter_children(formula, sum_node)}


def _complete_factorization(formula: Array, group: int) -> Iterator[NodeList]:
    """Yield `formula` with the sum at `group` factored out fully, if it has the pattern for that.

    `a*x*(y + c) + b*y + d` becomes `a*(x + b/a)*(y + c) + (d - b*c)`.
    """
    product_term = find_parent(formula, group)
    outer_sum = find_parent(formula, product_term)
    inner_terms = _index_terms_by_factors(formula, next(iter_children(formula, group)))
    outer_terms = _index_terms_by_factors(formula, outer_sum)
    x_factors = [get_subtree_nodes(formula, node) for node in iter_children(formula, product_term) if node != group]
    is_binomial = len(inner_terms) == 2 and _NO_FACTORS in inner_terms
    if not (x_factors and is_binomial and inner_terms.keys() <= outer_terms.keys()):
        return

    y_factors = max(inner_terms, key=len)
    coefficients = formula["value"]
    a = coefficients[product_term] * coefficients[inner_terms[y_factors]]
    b = coefficients[outer_terms[y_factors]]
    c = coefficients[inner_terms[_NO_FACTORS]] / coefficients[inner_terms[y_factors]]
    d = coefficients[outer_terms[_NO_FACTORS]]
    x_group = make_factor(GROUP, make_sum(make_term(*x_factors), make_trainable_term(b / a)))
    y_group = make_factor(GROUP, make_sum(make_term(list(y_factors)), make_trainable_term(c)))
    replaced_terms = (product_term, outer_terms[y_factors], outer_terms[_NO_FACTORS])
    other_terms = [
        get_subtree_nodes(formula, term) for term in iter_children(formula, outer_sum) if term not in replaced_terms
    ]
    new_sum = make_sum(make_trainable_term(a, x_group, y_group), *other_terms, make_trainable_term(d - b * c))
    yield replace_subtree(formula, outer_sum, new_sum)


def _rescale_arguments(formula: Array, factor: int, scale: float, compensating_node: int, degree: float) -> Array:
    """Return a copy of `formula` with the arguments of `factor` divided by `scale`.

    Args:
        compensating_node: The constant that is multiplied so that the formula's values stay the same.
        degree: The degree of homogeneity of the factor's function.
    """
    formula = formula.copy()
    terms = _list_argument_terms(formula, factor)
    formula["value"][terms] /= scale
    formula["is_trainable"][terms] = np.abs(formula["value"][terms]) != 1
    formula["value"][compensating_node] *= scale ** (degree * formula[factor]["value"])
    return formula


def _get_leading_magnitude(formula: Array, factor: int) -> float:
    """Return the absolute coefficient of the largest term in the arguments of `factor`."""
    largest_term = max(_list_argument_terms(formula, factor), key=lambda term: formula[term]["subtree_size"])
    return abs(formula[largest_term]["value"])


def _normalize_form_part(formula: Array, part: int) -> Iterator[NodeList]:
    """Yield `formula` with the scale of a form's `part` moved into the constant beside it, as `a` in `a*f(x)`."""
    if not formula["is_trainable"][_list_argument_terms(formula, part)].all():
        return
    constant_indices = formula["symbol_index"][is_named_constant(formula)].tolist()
    for sibling in iter_children(formula, find_parent(formula, part)):
        record = formula[sibling]
        if record["symbol"] == NAMED_CONSTANT and constant_indices.count(record["symbol_index"]) == 1:
            yield to_nodes(_rescale_arguments(formula, part, _get_leading_magnitude(formula, part), sibling, 1))


def _normalize_homogeneous_call(formula: Array, call: int, degree: float) -> Iterator[NodeList]:
    """Yield `formula` with a scale moved out of or into `call`, a homogeneous function of `degree`."""
    term = find_parent(formula, call)
    has_trainable_coefficient = formula[term]["is_trainable"]
    if degree == 0 or has_trainable_coefficient:  # `step(0.5*x - 3)` becomes `step(x - 6)`
        yield to_nodes(_rescale_arguments(formula, call, _get_leading_magnitude(formula, call), term, degree))
    if degree != 0 and has_trainable_coefficient and formula[call]["value"] == 1:
        # `9*min(0.22*x, 1)` becomes `min(2*x, 9)`.
        coefficient = formula[term]["value"]
        rescaled = _rescale_arguments(formula, call, abs(coefficient) ** (-1 / degree), term, degree)
        rescaled["value"][term] = np.sign(coefficient)
        rescaled["is_trainable"][term] = False
        yield to_nodes(rescaled)


def _list_rewrites(formula: Array, node: int, function_set: FunctionSet) -> Iterator[NodeList]:
    """Yield the equivalents of `formula` that the rewriting rules give at `node`."""
    record = formula[node]
    if record["node_type"] != FACTOR or record["is_trainable"] or not _list_argument_terms(formula, node):
        return
    if record["symbol"] == FORM_PART:
        yield from _normalize_form_part(formula, node)
    elif record["is_fixed_by_form"]:
        return
    elif record["symbol"] == GROUP:
        if record["value"] == -1 and formula[find_parent(formula, node)]["is_trainable"]:
            yield from _clear_nested_fractions(formula, node)
        elif record["value"] == 1:
            yield from _complete_factorization(formula, node)
    elif record["symbol"] >= 0:
        degree = function_set.functions[record["symbol"]].degree
        if degree is not None:
            yield from _normalize_homogeneous_call(formula, node, degree)


def rewrite_for_display(formula: Array, function_set: FunctionSet) -> Array:
    """Return the shortest equivalent of `formula` that one pass over its nodes finds. A tie goes to the rewrite.

    If no rule applies, the result is `formula` itself.
    """
    is_nonnegative = np.zeros(formula["symbol_index"].max() + 1, bool)  # no input's sign is assumed
    node = 1
    while node < len(formula):
        for nodes in list(_list_rewrites(formula, node, function_set)):
            rewritten = simplify_copy(function_set.grammar, is_nonnegative, nodes)
            if rewritten is None or rewritten["is_trainable"].sum() > formula["is_trainable"].sum():
                continue
            if convert_to_program(rewritten, function_set).size <= convert_to_program(formula, function_set).size:
                formula = rewritten
        node += 1
    return formula
