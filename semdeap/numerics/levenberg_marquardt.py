"""The Levenberg-Marquardt method for nonlinear least squares (Marquardt, 1963), for use inside kernels.

With the Jacobian J of the predictions and the residuals r, a step solves (JᵀJ + damping * diag(JᵀJ)) step = Jᵀr.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from semdeap.jit.arrays import Floats, Floats2
from semdeap.jit.kernel import inline, kernel
from semdeap.numerics.linalg import compute_dot_product

INITIAL_DAMPING = 1e-7  # nearly a Gauss-Newton step, since most parameters enter linearly
_MAX_DAMPING = 1e3  # a step with more damping is too short to matter
_MIN_RETRY_DAMPING = 1e-5  # after a rejected step; less damping would repeat almost the same step
_DAMPING_FACTOR = 30.0
_DIAGONAL_OFFSET = 1e-300  # avoids a division by 0 for a parameter that has no effect


def create_minimizer[Problem, Equations](
    problem_type: type[Problem],
    *,
    linearize: Callable[[Problem], Equations],
    propose_step: Callable[[Problem, Equations, float, float], bool],
    evaluate_step: Callable[[Problem], float],
    revert_step: Callable[[Problem, float, float], float],
    has_converged: Callable[[Problem, float, float], bool],
    min_damping: float,
) -> Callable[[Problem, float, int], float]:
    """Specialize the Levenberg-Marquardt loop for one type of problem. All callbacks must be kernels.

    Args:
        problem_type: The `Struct` or `NamedTuple` that holds the parameters, and is each callback's first argument.
        linearize: Returns the normal equations at the current parameters.
        propose_step: Takes those equations, the damping and the current loss, and stores a step. Returns whether the
            step is worth evaluating.
        evaluate_step: Applies the stored step to the parameters of the last linearization, and returns the loss.
        revert_step: Takes the loss before and after an iteration that brought no decrease. Restores the parameters of
            the last linearization, and returns their loss.
        has_converged: Takes the loss before and after an iteration, and returns whether to stop.
        min_damping: Lower bound on the damping.

    Returns:
        The kernel `minimize(problem, loss, max_iterations)`, which takes the initial loss and returns the final one.
        It is inlined, so it is cached with its caller.
    """

    def minimize(problem: Problem, loss: float, max_iterations: int) -> float:
        if not loss < math.inf:
            return loss
        damping = INITIAL_DAMPING
        for _ in range(max_iterations):
            equations = linearize(problem)
            previous_loss = loss
            while loss >= previous_loss and damping < _MAX_DAMPING:
                if not propose_step(problem, equations, damping, previous_loss):
                    break
                loss = evaluate_step(problem)
                if loss < previous_loss:
                    damping = max(damping / _DAMPING_FACTOR, min_damping)
                else:
                    damping = max(damping * _DAMPING_FACTOR, _MIN_RETRY_DAMPING)
            if loss >= previous_loss:
                loss = revert_step(problem, previous_loss, loss)
            if has_converged(problem, previous_loss, loss):
                break
        return loss

    minimize.__annotations__ |= {"problem": problem_type}  # a kernel's annotations are its compiled signature
    return inline(minimize)


@kernel
def solve_damped_system(equations: Floats2, size: int, damping: float, factorization: Floats2, step: Floats) -> float:
    """Solve symmetric normal equations by Gaussian elimination, with the diagonal multiplied by `1 + damping`.

    Args:
        equations: The matrix, of which only the upper triangle is read, with the right-hand side in column `size`.
        size: Number of unknowns.
        damping: Marquardt's parameter.
        factorization: Receives the triangular system, with the pivots on its diagonal. It may be `equations`.
        step: Receives the solution.

    Returns:
        The decrease of the sum of squares that the linear model predicts, which is exact for a `damping` of 0.
    """
    for i in range(size):
        for j in range(i, size + 1):
            factorization[i, j] = equations[i, j]
    predicted_decrease = 0.0
    for i in range(size):
        factorization[i, i] += damping * equations[i, i] + _DIAGONAL_OFFSET
        predicted_decrease += factorization[i, size] ** 2 / factorization[i, i]
        for j in range(i + 1, size):
            multiplier = factorization[i, j] / factorization[i, i]
            for k in range(j, size + 1):
                factorization[j, k] -= multiplier * factorization[i, k]
    for i in range(size - 1, -1, -1):
        remainder = factorization[i, size]
        for j in range(i + 1, size):
            remainder -= factorization[i, j] * step[j]
        step[i] = remainder / factorization[i, i]
    return predicted_decrease


class NormalEquations(NamedTuple):
    """The normal equations in primal form, with one unknown per parameter, or in dual form, with one per sample.

    Attributes:
        matrix: The symmetric matrix, with the right-hand side in its last column.
        dual_to_primal: Of shape (parameters, samples); maps the dual solution to the step. Empty in primal form.
    """

    matrix: Floats2
    dual_to_primal: Floats2


@kernel
def form_normal_equations(augmented_jacobian: Floats2, use_dual_form: bool) -> NormalEquations:
    """Return the normal equations for `augmented_jacobian`: a row per parameter, and a last row of residuals.

    The dual form is the faster one to solve if there are more parameters than samples.
    """
    if not use_dual_form:
        return NormalEquations(np.dot(augmented_jacobian, augmented_jacobian.T), np.empty((0, 0)))
    jacobian = augmented_jacobian[:-1]
    residuals = augmented_jacobian[-1]
    parameter_count, sample_count = jacobian.shape
    dual_to_primal = np.empty((parameter_count, sample_count))
    for parameter in range(parameter_count):
        scale = 1 / (compute_dot_product(jacobian[parameter], jacobian[parameter]) + _DIAGONAL_OFFSET)
        for i in range(sample_count):
            dual_to_primal[parameter, i] = scale * jacobian[parameter, i]
    gram_matrix = np.dot(jacobian.T, dual_to_primal)
    matrix = np.empty((sample_count, sample_count + 1))
    for i in range(sample_count):
        for j in range(sample_count):
            matrix[i, j] = gram_matrix[i, j]
        matrix[i, sample_count] = residuals[i]
    return NormalEquations(matrix, dual_to_primal)


@kernel
def compute_damped_step(equations: NormalEquations, damping: float, step: Floats) -> None:
    """Fill `step` with the solution of `equations` under `damping`. Both forms give the same step."""
    matrix, dual_to_primal = equations
    if len(dual_to_primal) == 0:
        solve_damped_system(matrix, len(step), damping, np.empty_like(matrix), step)
        return
    system = matrix.copy()
    for i in range(len(system)):
        system[i, i] += damping
    dual_solution = np.empty(len(system))
    solve_damped_system(system, len(system), 0.0, system, dual_solution)
    for parameter in range(len(step)):
        step[parameter] = compute_dot_product(dual_to_primal[parameter], dual_solution)
