"""Numerical inversion of a primitive that declares no inverse, by a safeguarded secant method."""

import math

import numpy as np

from semdeap.engine.inversion.desired_semantics import is_defined
from semdeap.engine.node_store import SECANT_ARGUMENT_ROW, SECANT_OUTPUT_ROW, NodeStore
from semdeap.jit.intrinsics import call_function_pointer
from semdeap.jit.kernel import inline, kernel
from semdeap.primitives.call_frame import INCONSISTENT
from semdeap.semantic_vector import copy_row

_MAX_ITERATIONS = 30
_INITIAL_STEP = 1e-4  # relative to 1 + |argument|
_MAX_STEP = 10.0  # relative to 1 + |argument|
_PLATEAU_STEP_FACTOR = -8.0  # where the function is flat, steps grow and alternate in direction
_CONVERGENCE_TOLERANCE = 4e-16  # relative residual at which a case stops iterating
_SOLUTION_TOLERANCE = 1e-9  # relative residual up to which the result counts as a solution


@inline
def _is_improvement(residual: float, best_residual: float) -> bool:
    """Return whether `residual` is smaller in magnitude than `best_residual`, where NaN is the largest."""
    return abs(residual) < abs(best_residual) or (math.isnan(best_residual) and not math.isnan(residual))


@inline
def _compute_retry_step(step: float, residual: float, best_residual: float, iteration: int) -> float:
    """Return the next step from the best point, after `step` gave a `residual` no better than `best_residual`."""
    if residual == best_residual or math.isnan(best_residual):
        return step * _PLATEAU_STEP_FACTOR
    secant_step = step * best_residual / (best_residual - residual)
    # After the small initial step, a secant step that is not much shorter than the failed one is replaced by bisection.
    return secant_step if abs(secant_step) < abs(step) / 2 or iteration == 1 else step / 2


@kernel
def invert_by_secant(store: NodeStore, symbol: int) -> None:
    """Solve for the argument `frame.position` of `symbol` on all cases, starting from its current values.

    Like a declared inverse, it reads the desired values from `frame.inversion_buffer[0]` and writes the solutions to
    `frame.inversion_buffer[1]`. A case that does not converge is inconsistent.
    """
    frame = store.frame
    record = store.grammar.symbols[symbol]
    case_count = store.domain.cases
    desired = frame.inversion_buffer[0]
    best = frame.inversion_buffer[1]
    trial = frame.rows[SECANT_ARGUMENT_ROW]
    outputs = frame.rows[SECANT_OUTPUT_ROW]
    best_residuals = np.empty(case_count)

    original_row = frame.argument_rows[frame.position]
    copy_row(frame.rows[original_row], best)
    for case in range(len(best)):
        best[case] = best[case] if abs(best[case]) < math.inf else 1.0
        trial[case] = best[case]
    frame.argument_rows[frame.position] = SECANT_ARGUMENT_ROW
    frame.result_row = SECANT_OUTPUT_ROW

    is_real_argument = record.real_argument_mask >> frame.position & 1
    iteration_count = _MAX_ITERATIONS if is_real_argument else 1  # of another type, only the current value is tested
    for iteration in range(iteration_count):
        call_function_pointer(record.trial_forward, frame)
        has_moved = False
        for case in range(case_count):
            residual = outputs[case] - desired[case]
            step = trial[case] - best[case]
            scale = 1 + abs(best[case])
            if iteration == 0:
                best_residuals[case] = residual
                step = _INITIAL_STEP * scale
            elif _is_improvement(residual, best_residuals[case]):
                if abs(best_residuals[case]) < math.inf:
                    step = step * residual / (best_residuals[case] - residual)
                else:
                    step = _INITIAL_STEP * scale
                best[case] = trial[case]
                best_residuals[case] = residual
            else:
                step = _compute_retry_step(step, residual, best_residuals[case], iteration)

            has_converged = abs(best_residuals[case]) <= _CONVERGENCE_TOLERANCE * abs(desired[case])
            if has_converged or not is_defined(desired[case]):
                step = 0.0
            else:
                step = min(max(step, -_MAX_STEP * scale), _MAX_STEP * scale)
            trial[case] = best[case] + step if abs(step) < math.inf else best[case]
            has_moved |= trial[case] != best[case]
        if not has_moved:
            break

    frame.argument_rows[frame.position] = original_row
    for case in range(case_count):
        is_solved = abs(best_residuals[case]) <= _SOLUTION_TOLERANCE * (abs(desired[case]) or 1.0)
        best[case] = best[case] if is_solved else INCONSISTENT
