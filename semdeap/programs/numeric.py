"""Evaluation of a program with NumPy. The Python export uses the same NumPy expressions, so the two always agree."""

import dataclasses
import functools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from semdeap.errors import InputError, quote_token
from semdeap.primitives.built_in import BUILT_IN_PRIMITIVES
from semdeap.primitives.primitive import Primitive, Protection
from semdeap.programs.program import Program


def merge_with_built_in(user_primitives: Iterable[Primitive]) -> dict[str, Primitive]:
    """Return the built-in primitives and `user_primitives` by name. The latter take precedence."""
    return BUILT_IN_PRIMITIVES | {primitive.name: primitive for primitive in user_primitives}


@functools.lru_cache(maxsize=256)
def remove_protection(primitive: Primitive) -> Primitive:
    """Return `primitive` with the NumPy and SymPy forms of the unprotected function, which printed formulas denote."""
    if not primitive.protection.unprotected_numpy:
        return primitive
    return dataclasses.replace(primitive, numpy=primitive.protection.unprotected_numpy, protection=Protection())


def name_inputs(X: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
    """Return the columns of `X`, of shape (rows, inputs), under the names `x0`, `x1`, … that a model's program uses."""
    return {f"x{index}": column for index, column in enumerate(X.T)}


def evaluate(
    program: Program, inputs: Mapping[str, ArrayLike], primitives: Iterable[Primitive] = ()
) -> NDArray[np.float64]:
    """Evaluate a program on arrays of inputs. Each shared subexpression is computed once.

    Args:
        program: The program to evaluate.
        inputs: The values of each input, by name. All must have the same shape.
        primitives: The primitives that `program` calls, other than built-in ones.

    Returns:
        An array with the shape of an input. If `program` has several outputs, a last axis holds them.

    Raises:
        InputError: If `program` uses an input or a primitive that was not passed.
    """
    columns = {name: np.asarray(column, np.float64) for name, column in inputs.items()}
    primitive_by_name = merge_with_built_in(primitives)

    def evaluate_step(name: str, arguments: list[Any]) -> Any:
        if not arguments and name in columns:
            return columns[name]
        is_call = bool(arguments) or name.endswith("()")
        function_name = name.removesuffix("()")
        if is_call and function_name in primitive_by_name:
            return primitive_by_name[function_name].on_arrays(*arguments)
        try:
            return np.float64(name)
        except ValueError:
            raise InputError(
                f"the program needs the {'primitive' if arguments else 'input'} {quote_token(name)}"
            ) from None

    shape = next(iter(columns.values())).shape
    with np.errstate(all="ignore"):
        outputs = [np.broadcast_to(output, shape).astype(np.float64) for output in program.fold(evaluate_step)]
    return outputs[0] if len(outputs) == 1 else np.stack(outputs, axis=-1)


def evaluate_unprotected(
    program: Program, inputs: Mapping[str, ArrayLike], primitives: Iterable[Primitive] = ()
) -> NDArray[np.float64]:
    """Call `evaluate` with unprotected functions, and replace every non-finite output with NaN."""
    outputs = evaluate(program, inputs, map(remove_protection, merge_with_built_in(primitives).values()))
    return np.where(np.isfinite(outputs), outputs, np.nan)
