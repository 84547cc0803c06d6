"""Evaluation of primitives that receive entire arrays, and whose output on one case may depend on other cases.

Such a function distinguishes a scalar from a column: `np.cumsum(1)` differs from `np.cumsum` of a column of ones. So
each argument is restored to the type and shape that `gp.compile` would pass. A function node's row stores a tag for
that format in the first element after its cases.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from semdeap.engine.node_store import NodeStore
from semdeap.errors import InputError
from semdeap.primitives.call_frame import FAILURE_NAN
from semdeap.primitives.callbacks import ARITHMETIC_ERRORS, evaluate_case
from semdeap.primitives.probing import CallingConvention, to_case_outputs

_FAILURE_TAG = -1  # the node raised an arithmetic error, or returned a complex number


class _ValueFormat(NamedTuple):
    """The type of a scalar with `shape` None, or the dtype and the shape of an array."""

    type: Any
    shape: tuple[int, ...] | None


class ArrayEvaluator:
    """Evaluates the function nodes of `store` in Python.

    Args:
        store: The node store, whose rows must have one element of padding.
        leaf_formats: For each leaf symbol, the type of its value and whether that value is an array.
    """

    def __init__(self, store: NodeStore, leaf_formats: Sequence[tuple[type, bool]]) -> None:
        self._store = store
        self._case_count = store.domain.cases
        self._leaf_formats = [
            _ValueFormat(value_type, (self._case_count,) if is_array else None) for value_type, is_array in leaf_formats
        ]
        self._formats_by_tag: list[_ValueFormat] = []

    def create_callback(
        self, name: str, function: Callable[..., Any], convention: CallingConvention
    ) -> Callable[[], None]:
        """Return a callback that evaluates `frame.node` with `function`, the primitive called `name`."""

        def evaluate_node() -> None:
            children = self._store.children[self._store.frame.node, : len(convention.argument_types)]
            arguments = [self._read_value(child) for child in children.tolist()]
            self._write_result(name, self._call_function(function, convention, arguments))

        return evaluate_node

    def _call_function(self, function: Callable[..., Any], convention: CallingConvention, arguments: list[Any]) -> Any:
        """Return `function(*arguments)`, case by case if it accepts only scalars. None stands for a failure."""
        if any(argument is None for argument in arguments):
            return None
        try:
            with np.errstate(all="ignore"):
                if convention.accepts_arrays or not any(map(np.ndim, arguments)):
                    return function(*arguments)
                columns = (np.broadcast_to(argument, self._case_count).tolist() for argument in arguments)
                return np.array([evaluate_case(function, *case) for case in zip(*columns, strict=True)])
        except ARITHMETIC_ERRORS:
            return None

    def _read_value(self, node: int) -> Any:
        """Return the outputs of `node` in their original format, or None if its evaluation failed."""
        record = self._store.nodes[node]
        row = self._store.frame.rows[record["row"]]
        if record["symbol"] < len(self._leaf_formats):
            value_type, shape = self._leaf_formats[record["symbol"]]
        elif row[self._case_count] == _FAILURE_TAG:
            return None
        else:
            value_type, shape = self._formats_by_tag[int(row[self._case_count])]
        if shape is None:
            scalar = value_type(row[0])
            return scalar if scalar == row[0] else float(row[0])  # TUNE can make an integer constant fractional
        return row[: int(np.prod(shape))].astype(value_type).reshape(shape)

    def _write_result(self, name: str, result: Any) -> None:
        """Write the `result` of the primitive `name`, and its format tag, to `frame.result_row`."""
        row = self._store.frame.rows[self._store.frame.result_row]
        if result is None or np.iscomplexobj(result):
            row[:] = FAILURE_NAN
            row[self._case_count] = _FAILURE_TAG
            return
        outputs = to_case_outputs(result, self._case_count)
        if outputs is None:
            description = f"{np.size(result)} values" if np.ndim(result) else f"a {type(result).__name__}"
            raise InputError(f"primitive '{name}' returned {description}, for {self._case_count} fitness cases")
        if np.isscalar(result):
            value_format = _ValueFormat(type(result), None)
        else:
            value_format = _ValueFormat(np.asarray(result).dtype, np.shape(result))
        if value_format not in self._formats_by_tag:
            self._formats_by_tag.append(value_format)
        row[: self._case_count] = outputs
        row[self._case_count] = self._formats_by_tag.index(value_format)
