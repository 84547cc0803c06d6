"""Translation of the decomposer's expressions, which use not, and, or, xor and if, into a user's gate set."""

from collections.abc import Collection

from semdeap.errors import InputError
from semdeap.primitives.built_in import BOOLEAN_PRIMITIVES
from semdeap.search.boolean.expression import Expression, count_nodes, is_call

# Equivalent forms of each primitive, in order of preference. The inputs 0, 1 and 2 are its arguments.
_EQUIVALENT_FORMS: dict[str, list[Expression]] = {
    "not_": [("nand", 0, 0), ("nor", 0, 0)],
    "and_": [
        ("not_", ("nand", 0, 1)),
        ("nor", ("not_", 0), ("not_", 1)),
        ("not_", ("or_", ("not_", 0), ("not_", 1))),
        ("if_", 0, 1, 0),
    ],
    "or_": [
        ("not_", ("nor", 0, 1)),
        ("nand", ("not_", 0), ("not_", 1)),
        ("not_", ("and_", ("not_", 0), ("not_", 1))),
        ("if_", 0, 0, 1),
    ],
    "if_": [("or_", ("and_", 0, 1), ("and_", ("not_", 0), 2))],
    "xor": [("if_", 0, ("not_", 1), 1)],
}
_RESOLUTION_PASS_COUNT = 2  # a form may use a primitive that is listed after it


def _list_primitives(expression: Expression) -> set[str]:
    """Return the names of the primitives in `expression`."""
    if not isinstance(expression, tuple):
        return set()
    return {expression[0]}.union(*map(_list_primitives, expression[1:]))


def _instantiate_template(template: Expression, arguments: list[Expression]) -> Expression:
    """Return `template` with each input `i` replaced by `arguments[i]`, without simplification."""
    if not isinstance(template, tuple):
        return arguments[template]
    return template[0], *(_instantiate_template(operand, arguments) for operand in template[1:])


def _list_xor_operands(expression: Expression) -> list[Expression]:
    """Return the operands of the tree of xors at the root of `expression`."""
    if not is_call(expression, "xor"):
        return [expression]
    return _list_xor_operands(expression[1]) + _list_xor_operands(expression[2])


def _balance_xor_chains(expression: Expression) -> Expression:
    """Return `expression` with each chain of xors rebuilt as a Huffman tree over the sizes of its operands."""
    if not isinstance(expression, tuple):
        return expression
    if not is_call(expression, "xor"):
        return expression[0], *map(_balance_xor_chains, expression[1:])
    operands = [_balance_xor_chains(operand) for operand in _list_xor_operands(expression)]
    while len(operands) > 1:
        smallest, second_smallest, *others = sorted(operands, key=count_nodes)
        operands = [("xor", smallest, second_smallest), *others]
    return operands[0]


class GateMapper:
    """Rewrites expressions so that they use only the primitives named in `gates`.

    Raises:
        InputError: If `gates` cannot express every Boolean function.
    """

    def __init__(self, gates: Collection[str]) -> None:
        self._has_xor = "xor" in gates
        self._templates: dict[str, Expression] = {
            name: (name, *range(BOOLEAN_PRIMITIVES[name].arity)) for name in gates
        }
        for _ in range(_RESOLUTION_PASS_COUNT):
            for name, forms in _EQUIVALENT_FORMS.items():
                for form in forms:
                    if name not in self._templates and _list_primitives(form) <= self._templates.keys():
                        self._templates[name] = self._apply_templates(form)
        missing_names = _EQUIVALENT_FORMS.keys() - self._templates.keys()
        if missing_names:
            raise InputError(
                f"the primitives {', '.join(gates)} cannot express '{min(missing_names).rstrip('_')}', "
                "so they cannot express every truth table"
            )

    def map_expression(self, expression: Expression) -> Expression:
        """Return an expression in the gate set that is equivalent to `expression`."""
        if not self._has_xor:  # its template repeats the arguments, so the size is exponential in a chain's depth
            expression = _balance_xor_chains(expression)
        return self._apply_templates(expression)

    def _apply_templates(self, expression: Expression) -> Expression:
        """Return `expression` with each primitive replaced by its template."""
        if not isinstance(expression, tuple):
            return expression
        arguments = [self._apply_templates(argument) for argument in expression[1:]]
        return _instantiate_template(self._templates[expression[0]], arguments)
