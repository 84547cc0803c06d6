"""`SymbolTable`: a DEAP primitive set with numbered nodes, and what probing reveals about its functions."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from deap import gp

from semdeap.engine.symbols.type_inference import (
    get_constant_value,
    get_numeric_type,
    infer_parameter_specs,
    is_binary,
    sample_ephemeral,
)
from semdeap.errors import InputError
from semdeap.primitives.arithmetic import ABS, ADD, DIV, MUL, SUB
from semdeap.primitives.boolean import AND, NOT, OR
from semdeap.primitives.built_in import BOOLEAN_PRIMITIVES, BUILT_IN_PRIMITIVES, REAL_PRIMITIVES
from semdeap.primitives.primitive import Primitive
from semdeap.primitives.probing import CallingConvention, detect_calling_convention, is_vectorized_script
from semdeap.primitives.recognition import compute_truth_table, is_boolean_function, resolve_primitive
from semdeap.primitives.specialized import EXPIT, SUB_EXPIT
from semdeap.primitives.transcendental import EXP

# The built-in primitive for each field of `ArithmeticSymbols`.
_REAL_ARITHMETIC = {
    "add": ADD,
    "sub": SUB,
    "mul": MUL,
    "div": DIV,
    "exp": EXP,
    "abs": ABS,
    "expit": EXPIT,
    "sub_expit": SUB_EXPIT,
}
_LOGICAL_ARITHMETIC = {"add": OR, "mul": AND, "negate": NOT}


def _list_distinct_nodes(nodes_by_type: dict[type, list[Any]]) -> list[Any]:
    """Return each node once. DEAP lists a node under every type that accepts it."""
    return list({id(node): node for node in itertools.chain.from_iterable(nodes_by_type.values())}.values())


def _create_built_in_convention(arity: int) -> CallingConvention:
    return CallingConvention((float,) * arity, accepts_arrays=True)


class SymbolTable:
    """A DEAP primitive set with an integer symbol for each of its nodes.

    Symbols are ordered: inputs, named constants, ephemeral constants, the literal, functions, helpers. Helpers are the
    functions of `ArithmeticSymbols` that the set lacks. They are added to its context, but never occur in random trees.

    Args:
        pset: The primitive set.
        bit_type: The type of the data's values if they are all 0 or 1, and otherwise None.
        case_count: The number of fitness cases.
        helper_prefix: A prefix for the helpers' names.

    Attributes:
        nodes: DEAP's node for each symbol; for an ephemeral constant, its class.
        input_count: The number of inputs.
        terminal_count: The number of inputs and named constants.
        literal_symbol: The symbol of a constant that an operator creates.
        pset_symbols: The symbols that belong to `pset`: all but the literal and the helpers.
        types: The distinct declared types. Kernels refer to a type by its index here.
        constant_values: The value of each named constant.
        ephemeral_samples: One value of each ephemeral constant.
        functions: The callable of each function, by name.
        conventions: The calling convention of each function, by symbol.
        primitives: The `Primitive` that implements each function, by symbol. A Boolean set has only its helpers here.
        arithmetic_symbols: The symbol for each field of `ArithmeticSymbols`.
        is_boolean: Whether the data and all nodes are binary, so that semantics are packed as bits.
        has_only_truth_values: Whether all nodes are binary and one is a logic gate, whatever the data.
        is_logical: Whether programs return truth values.
        needs_array_evaluation: Whether functions must receive exactly the arrays and scalars that `gp.compile` passes.

    Raises:
        InputError: If a node has no semantics, such as an ADF or a function that is called for its side effects.
    """

    def __init__(
        self, pset: gp.PrimitiveSetTyped, bit_type: type | None, case_count: int, helper_prefix: str = ""
    ) -> None:
        self.pset = pset
        self.bit_type = bit_type or bool
        self._number_nodes()

        named_constants = self.nodes[self.input_count : self.terminal_count]
        self.constant_values = [get_constant_value(node, pset, case_count) for node in named_constants]
        sample_lists = [sample_ephemeral(node) for node in self.nodes[self.terminal_count : self.literal_symbol]]
        self.ephemeral_samples = [samples[0] for samples in sample_lists]
        self.conventions = self._detect_conventions(case_count)

        has_binary_leaves = len(self.types) == 1 and all(map(is_binary, self.constant_values + sample_lists))
        has_binary_nodes = has_binary_leaves and all(map(self._is_binary_function, self.conventions))
        gates = [function for gate in BOOLEAN_PRIMITIVES.values() for function in gate.equals]
        self.is_boolean = has_binary_nodes and bit_type is not None
        self.has_only_truth_values = has_binary_nodes and any(function in gates for function in self.functions.values())
        self.is_logical = self.is_boolean or pset.ret is bool

        is_vectorized = is_vectorized_script(list(self.conventions.values()))
        self.needs_array_evaluation = not self.is_boolean and self._requires_exact_arguments(is_vectorized)
        self.primitives: dict[int, Primitive] = {}
        if not self.is_boolean:
            for symbol, convention in self.conventions.items():
                self.primitives[symbol] = resolve_primitive(self.get_function(symbol), convention, is_vectorized)

        arithmetic = _LOGICAL_ARITHMETIC if self.is_logical else _REAL_ARITHMETIC
        self.arithmetic_symbols = {
            field: self._find_or_add_symbol(primitive, helper_prefix) for field, primitive in arithmetic.items()
        }

    @property
    def max_arity(self) -> int:
        """The number of child slots of a node, which is at least 2."""
        return max(2, *(node.arity for node in self.nodes[self.literal_symbol :]))

    def get_function(self, symbol: int) -> Callable[..., Any]:
        """Return the callable of the function `symbol`."""
        return self.functions[self.nodes[symbol].name]

    def list_names(self) -> list[str]:
        """Return the name of each symbol in a program's text."""
        names = [node.value for node in self.nodes[: self.input_count]]
        for node in self.nodes[self.input_count :]:
            is_nullary_call = isinstance(node, gp.Primitive) and node.arity == 0
            names.append(f"{node.name}()" if is_nullary_call else node.name)
        return names

    def list_leaf_formats(self) -> list[tuple[type, bool]]:
        """Return, for each leaf symbol, the type of its value in the user's script and whether that is an array."""
        has_integer_argument = any(int in convention.argument_types for convention in self.conventions.values())
        default_type = int if len(self.types) == 1 and has_integer_argument else float
        formats = [(get_numeric_type(node.ret) or default_type, True) for node in self.nodes[: self.input_count]]
        for value in self.constant_values + self.ephemeral_samples:
            formats.append(
                (value.dtype.type, value.ndim > 0) if isinstance(value, np.ndarray) else (type(value), False)
            )
        literal_type = bool if self.is_logical else float
        return [*formats, (literal_type, False)]

    def _number_nodes(self) -> None:
        """Set `nodes`, the boundaries between its sections, `functions` and `types` from the primitive set."""
        pset = self.pset
        primitives = _list_distinct_nodes(pset.primitives)
        for node in primitives:
            if node.name not in pset.context:
                raise InputError(f"'{node.name}' is an ADF: its outputs depend on another tree, so it has no semantics")
        functions = [node for node in primitives if node.arity > 0]
        leaves = _list_distinct_nodes(pset.terminals) + [node for node in primitives if node.arity == 0]
        inputs = [pset.mapping[name] for name in pset.arguments]
        ephemerals = [leaf for leaf in leaves if isinstance(leaf, type)]
        named_constants = [leaf for leaf in leaves if not any(leaf is other for other in inputs + ephemerals)]
        literal = gp.Terminal(0.0, False, pset.ret)

        self.nodes: list[Any] = [*inputs, *named_constants, *ephemerals, literal, *functions]
        self.input_count = len(inputs)
        self.terminal_count = self.input_count + len(named_constants)
        self.literal_symbol = self.terminal_count + len(ephemerals)
        self.pset_symbols = [symbol for symbol in range(len(self.nodes)) if symbol != self.literal_symbol]
        self.functions: dict[str, Callable[..., Any]] = {node.name: pset.context[node.name] for node in functions}
        declared_types = [pset.ret]
        for node in self.nodes:
            declared_types += [node.ret, *getattr(node, "args", ())]
        self.types = list(dict.fromkeys(declared_types))

    def _detect_conventions(self, case_count: int) -> dict[int, CallingConvention]:
        """Return the calling convention of each function, by calling it on sample arguments unless it is built in."""
        first_function_symbol = self.literal_symbol + 1
        function_nodes = self.nodes[first_function_symbol:]
        constant_nodes = self.nodes[self.input_count : self.literal_symbol]
        constants = list(zip(constant_nodes, self.constant_values + self.ephemeral_samples, strict=True))
        varying_leaves = self.nodes[: self.input_count] + [node for node, value in constants if np.ndim(value)]
        specs_by_type = infer_parameter_specs(varying_leaves, constants, function_nodes)

        conventions = {}
        for symbol, node in enumerate(function_nodes, first_function_symbol):
            function = self.functions[node.name]
            if function in BUILT_IN_PRIMITIVES.values():
                conventions[symbol] = _create_built_in_convention(node.arity)
                continue
            if isinstance(function, Primitive):
                function = function.function
            specs = [specs_by_type[argument_type] for argument_type in node.args]
            conventions[symbol] = detect_calling_convention(node.name, function, specs, case_count)
        return conventions

    def _is_binary_function(self, symbol: int) -> bool:
        """Return whether the function `symbol` maps bits to a bit, independently on each case."""
        function = self.get_function(symbol)
        if self.conventions[symbol].has_cross_case_dependency or function in REAL_PRIMITIVES.values():
            return False
        return is_boolean_function(function, self.nodes[symbol].arity, self.bit_type)

    def _requires_exact_arguments(self, is_vectorized: bool) -> bool:
        """Return whether case-by-case evaluation on doubles could differ from `gp.compile`."""
        conventions = self.conventions.values()
        if len(self.types) > 1:
            return not all(convention.accepts_scalars for convention in conventions)
        return is_vectorized and any(
            convention.has_cross_case_dependency or not convention.returns_float_arrays for convention in conventions
        )

    def _is_equivalent(self, symbol: int, built_in: Primitive) -> bool:
        """Return whether the function `symbol` computes `built_in` on the root type."""
        node = self.nodes[symbol]
        root_type = self.pset.ret
        if node.ret is not root_type or node.args != [root_type] * built_in.arity:
            return False
        if self.conventions[symbol].has_cross_case_dependency:
            return False
        if self.is_logical:
            truth_table = compute_truth_table(self.get_function(symbol), built_in.arity, self.bit_type)
            return truth_table == compute_truth_table(built_in, built_in.arity)
        return self.primitives[symbol] is built_in

    def _find_or_add_symbol(self, built_in: Primitive, helper_prefix: str) -> int:
        """Return the symbol of a function equivalent to `built_in`, adding a helper if there is none."""
        for symbol in self.conventions:
            if self._is_equivalent(symbol, built_in):
                return symbol

        name = helper_prefix + built_in.name
        while self.pset.context.get(name, built_in) != built_in or name in self.pset.arguments:
            name += "_"
        node = gp.Primitive(name, [self.pset.ret] * built_in.arity, self.pset.ret)
        self.pset.context[name] = built_in  # so that `gp.compile` can run offspring that use it
        self.pset.mapping[name] = node

        symbol = len(self.nodes)
        self.nodes.append(node)
        self.functions[name] = built_in
        self.conventions[symbol] = _create_built_in_convention(built_in.arity)
        self.primitives[symbol] = built_in
        return symbol
