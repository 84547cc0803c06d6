"""Common functions in users' scripts that differ from a built-in primitive only on division by zero, NaN or types.

They are used only to recognize those functions, and cannot be named in a parameter file.
"""

import math
import operator

import numpy as np

from semdeap.primitives.arithmetic import DIV, MAX, MIN, invert_constant_output, invert_division
from semdeap.primitives.call_frame import INCONSISTENT, INSIGNIFICANT, get_failure_nan
from semdeap.primitives.primitive import Primitive, create_compiled_primitive
from semdeap.semantic_vector import TOLERANCE

DIV_TO_ZERO = create_compiled_primitive(
    "div_to_zero",
    2,
    function=lambda a, b: a / b if b != 0 else 0.0,
    inverse=lambda desired, position, a, b: invert_division(desired, position, a, b, 0.0),
    slope=DIV.slope,
    numpy="np.where(b == 0, 0.0, np.divide(a, b))",
)
NUMPY_DIV = create_compiled_primitive(
    "numpy_div",
    2,
    function=lambda a, b: a / b,
    inverse=lambda desired, position, a, b: invert_division(desired, position, a, b, math.nan),
    slope=DIV.slope,
    numpy="np.divide(a, b)",
    equals=(np.divide,),
)
PYTHON_DIV = create_compiled_primitive(
    "python_div",
    2,
    function=lambda a, b: a / b if b != 0 else get_failure_nan(),
    inverse=NUMPY_DIV.inverse,
    slope=DIV.slope,
    equals=(operator.truediv,),
)
PYTHON_MIN = create_compiled_primitive(
    "python_min", 2, function=lambda a, b: b if b < a else a, inverse=MIN.inverse, slope=MIN.slope, equals=(min,)
)
PYTHON_MAX = create_compiled_primitive(
    "python_max", 2, function=lambda a, b: b if b > a else a, inverse=MAX.inverse, slope=MAX.slope, equals=(max,)
)


def select_desired_truth_value(is_false_valid: bool, is_true_valid: bool) -> float:
    """Return the desired value of a Boolean argument as a float, from whether each value gives the desired output."""
    if is_false_valid == is_true_valid:
        return INSIGNIFICANT if is_true_valid else INCONSISTENT
    return float(is_true_valid)


def _invert_if_then_else(desired: float, position: int, condition: float, if_true: float, if_false: float) -> float:
    """Solve `(if_true if condition else if_false) == desired` for the argument at `position`."""
    if position == 0:
        return select_desired_truth_value(abs(if_false - desired) < TOLERANCE, abs(if_true - desired) < TOLERANCE)
    selected_position = 1 if condition else 2
    if position == selected_position:
        return desired
    return invert_constant_output(if_true if condition else if_false, desired)


IF_THEN_ELSE = Primitive(
    lambda a, b, c: b if a else c, 3, _invert_if_then_else, name="if_then_else", numpy="np.where(a, b, c)"
)
