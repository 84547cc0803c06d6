"""TUNE: least-squares optimization of a program's constants by the Levenberg-Marquardt method.

A position is an index into the program's prefix order, which `Workspace.prefix` holds.
"""

import functools
import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from semdeap.engine.engine import Engine
from semdeap.engine.node_store import get_outputs, load_arguments, reevaluate_nodes
from semdeap.engine.prefix import flatten_tree, insert_prefix
from semdeap.engine.scoring import get_effective_target
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Array, Floats, Floats2, Ints, allocate_aligned, allocate_ints
from semdeap.jit.intrinsics import call_function_pointer
from semdeap.jit.kernel import inline, kernel
from semdeap.jit.struct import Struct
from semdeap.numerics.levenberg_marquardt import (
    NormalEquations,
    compute_damped_step,
    create_minimizer,
    form_normal_equations,
)
from semdeap.numerics.linalg import MAX_SAFE_NORM
from semdeap.objectives.linear_scaling import mask_zero_weight
from semdeap.operators.base import BoundOperator, Operator
from semdeap.operators.shared_settings import Rules
from semdeap.semantic_vector import copy_row
from semdeap.settings_schema import Key

MAX_TUNED_NODES = 2000  # a larger program is left unchanged
MAX_TUNED_CONSTANTS = 500  # later constants in prefix order stay fixed
_RELATIVE_TOLERANCE = 1e-3  # decrease of the squared error, as a fraction of it, that ends the optimization
_MIN_DAMPING = 1e-14  # above rounding error, since many of a program's constants are redundant


class TuningOptions(NamedTuple):
    """The options of the operators that optimize constants."""

    steps: Annotated[int, Key("tries", "steps of Levenberg and Marquardt's method", 1, 10**4)] = 5


class ProgramTuner(Struct):
    """The buffers for differentiating one program and optimizing its constants.

    Attributes:
        is_tunable: For each symbol, 1 if it is a real-valued ephemeral constant or literal.
        allows_dual_form: Whether to solve the dual normal equations if there are more constants than cases.
        evaluation_count: Number of program evaluations so far, excluding one for each child.
        target: The effective target of the program before it was optimized, of shape (row width,).
        nodes: The node at each position.
        first_copied_node: The first node of the private copy of the program, whose constants may be changed.
        constant_positions: The positions of the constants to optimize, in increasing order.
        constant_count: Number of those constants.
        start_values: Their values at the last linearization.
        step: Their change from `start_values`.
        adjoints: Derivatives of the weighted output with respect to each node, of shape (positions, cases).
        jacobian: The adjoints of the constants, followed by one row of weighted residuals.
    """

    is_tunable: Ints
    allows_dual_form: bool
    evaluation_count: int
    target: Floats
    nodes: Ints
    first_copied_node: int
    constant_positions: Ints
    constant_count: int
    start_values: Floats
    step: Floats
    adjoints: Floats2
    jacobian: Floats2

    @classmethod
    def from_engine(cls, engine: Engine) -> ProgramTuner:
        """Return a tuner for the symbols and fitness cases of `engine`."""
        symbol_table = engine.symbol_table
        case_count = engine.domain.cases
        is_tunable = [
            symbol_table.terminal_count <= symbol <= symbol_table.literal_symbol and node.ret not in (bool, int)
            for symbol, node in enumerate(symbol_table.nodes)
        ]
        return cls(
            is_tunable=np.array(is_tunable, np.int32),
            target=allocate_aligned((engine.domain.row_width,)),
            nodes=allocate_ints(MAX_TUNED_NODES),
            constant_positions=allocate_ints(MAX_TUNED_CONSTANTS),
            start_values=np.empty(MAX_TUNED_CONSTANTS),
            step=np.empty(MAX_TUNED_CONSTANTS),
            adjoints=allocate_aligned((MAX_TUNED_NODES, case_count)),
            jacobian=allocate_aligned((MAX_TUNED_CONSTANTS + 1, case_count)),
        )


@kernel
def load_program(workspace: Workspace, tuner: ProgramTuner, program: int) -> bool:
    """Flatten `program` into `workspace.prefix`, and list its constants. Return False if it is Boolean or too large."""
    store = workspace.store
    prefix = workspace.prefix
    if store.grammar.arithmetic.is_logical or store.nodes[program].size > MAX_TUNED_NODES:
        return False
    copy_row(get_effective_target(workspace, program), tuner.target)
    flatten_tree(store, prefix, program)
    tuner.constant_count = 0
    for position, symbol in enumerate(prefix.symbols[: prefix.length]):
        if tuner.is_tunable[symbol] and tuner.constant_count < MAX_TUNED_CONSTANTS:
            tuner.constant_positions[tuner.constant_count] = position
            tuner.constant_count += 1
    return True


@kernel
def _compute_squared_error(workspace: Workspace, tuner: ProgramTuner) -> float:
    """Store the residuals of the program at `tuner.nodes[0]`, and return their sum of squares or infinity."""
    tuner.evaluation_count += 1
    outputs = get_outputs(workspace.store, tuner.nodes[0])
    residuals = tuner.jacobian[tuner.constant_count]
    for case in range(len(residuals)):
        weight = workspace.objective.case_weights[case]
        residuals[case] = mask_zero_weight(tuner.target[case] - outputs[case], weight) * math.sqrt(weight)
    squared_error = np.dot(residuals, residuals)
    return squared_error if squared_error < math.inf else math.inf


@inline
def _backpropagate_node(
    workspace: Workspace, tuner: ProgramTuner, position: int, next_constant_position: int, all_nodes: bool
) -> None:
    """List the children of the node at `position`, and compute their adjoints.

    Unless `all_nodes` is true, skip the children that are inputs or end before `next_constant_position`.
    """
    store = workspace.store
    frame = store.frame
    node = tuner.nodes[position]
    symbol = store.grammar.symbols[store.nodes[node].symbol]
    if symbol.arity == 0:
        return
    copy_row(get_outputs(store, node), frame.inversion_buffer[0])
    load_arguments(store, node)
    adjoint = tuner.adjoints[position]
    derivative = frame.inversion_buffer[1]
    child_position = position + 1
    for argument in range(symbol.arity):
        child = store.children[node, argument]
        child_end = child_position + int(store.nodes[child].size)
        child_adjoint = tuner.adjoints[child_position]
        tuner.nodes[child_position] = child
        if not symbol.slope:
            child_adjoint[:] = 0.0
        elif all_nodes or (child > store.grammar.terminal_count and next_constant_position < child_end):
            frame.position = argument
            call_function_pointer(symbol.slope, frame)
            for case in range(len(child_adjoint)):
                product = adjoint[case] * derivative[case]
                child_adjoint[case] = product if abs(product) < MAX_SAFE_NORM else 0.0
        child_position = child_end


@kernel
def _compute_jacobian(workspace: Workspace, tuner: ProgramTuner, all_nodes: bool) -> None:
    """Fill `tuner.jacobian` by reverse-mode differentiation, and if `all_nodes` the adjoints of all nodes."""
    store = workspace.store
    program_size = workspace.prefix.length
    for case in range(store.domain.cases):
        tuner.adjoints[0, case] = math.sqrt(workspace.objective.case_weights[case])
    position = 0
    constant = 0
    while position < program_size:
        subtree_end = position + int(store.nodes[tuner.nodes[position]].size)
        next_constant_position = tuner.constant_positions[constant] if constant < tuner.constant_count else program_size
        if position == next_constant_position:
            copy_row(tuner.adjoints[position], tuner.jacobian[constant])
            constant += 1
        if all_nodes or next_constant_position < subtree_end:
            _backpropagate_node(workspace, tuner, position, next_constant_position, all_nodes)
            position += 1
        else:
            position = subtree_end


@kernel
def linearize_program(workspace: Workspace, tuner: ProgramTuner, program: int) -> None:
    """Compute the residuals, the Jacobian and all adjoints of `program`, after `load_program`."""
    tuner.nodes[0] = program
    _compute_squared_error(workspace, tuner)
    _compute_jacobian(workspace, tuner, True)


class _ProgramProblem(NamedTuple):
    """The arguments of `optimize_program_constants` that the minimizer passes to its callbacks."""

    workspace: Workspace
    tuner: ProgramTuner


@inline
def _linearize_copy(problem: _ProgramProblem) -> NormalEquations:
    """Save the constants of the program's private copy as the start values, and return its normal equations."""
    workspace, tuner = problem
    count = tuner.constant_count
    _compute_jacobian(workspace, tuner, False)
    for constant in range(count):
        tuner.start_values[constant] = workspace.store.nodes[tuner.nodes[tuner.constant_positions[constant]]].constant
    use_dual_form = tuner.allows_dual_form and count > workspace.store.domain.cases
    return form_normal_equations(tuner.jacobian[: count + 1], use_dual_form)


@inline
def _propose_step(problem: _ProgramProblem, equations: NormalEquations, damping: float, _error: float) -> bool:
    compute_damped_step(equations, damping, problem.tuner.step[: problem.tuner.constant_count])
    return True


@kernel
def _set_constants(problem: _ProgramProblem, apply_step: bool) -> None:
    """Set the copy's constants to their start values, plus the step if `apply_step`, and evaluate its nodes again."""
    workspace, tuner = problem
    for constant in range(tuner.constant_count):
        value = tuner.start_values[constant]
        if apply_step and abs(tuner.step[constant]) < MAX_SAFE_NORM:
            value += tuner.step[constant]
        workspace.store.nodes[tuner.nodes[tuner.constant_positions[constant]]].constant = value
    reevaluate_nodes(workspace.store, tuner.first_copied_node)


@inline
def _evaluate_step(problem: _ProgramProblem) -> float:
    _set_constants(problem, True)
    return _compute_squared_error(problem.workspace, problem.tuner)


@inline
def _revert_step(problem: _ProgramProblem, previous_error: float, _error: float) -> float:
    _set_constants(problem, False)
    return previous_error


@inline
def _has_converged(_problem: _ProgramProblem, previous_error: float, error: float) -> bool:
    return error >= previous_error * (1 - _RELATIVE_TOLERANCE)


_minimize_error = create_minimizer(
    _ProgramProblem,
    linearize=_linearize_copy,
    propose_step=_propose_step,
    evaluate_step=_evaluate_step,
    revert_step=_revert_step,
    has_converged=_has_converged,
    min_damping=_MIN_DAMPING,
)


@kernel
def optimize_program_constants(workspace: Workspace, tuner: ProgramTuner, max_iterations: int, program: int) -> int:
    """Return a copy of `program` with optimized constants, or `program` if it has none or cannot be loaded."""
    if not load_program(workspace, tuner, program) or tuner.constant_count == 0:
        return program
    tuner.first_copied_node = workspace.store.node_count
    tuner.nodes[0] = insert_prefix(workspace.store, workspace.prefix, False)
    _minimize_error(_ProgramProblem(workspace, tuner), _compute_squared_error(workspace, tuner), max_iterations)
    tuner.evaluation_count -= 1  # the search counts one evaluation for each child itself
    return tuner.nodes[0]


@kernel
def apply_tune(
    workspace: Workspace, rules: Rules, options: TuningOptions, tuner: ProgramTuner, parents: Ints, children: Ints
) -> int:
    """Set each child to its parent with optimized constants, and return the number of extra evaluations."""
    tuner.evaluation_count = 0
    for index, parent in enumerate(parents):
        children[index] = optimize_program_constants(workspace, tuner, options.steps, parent)
    return tuner.evaluation_count


class TuningOperator(BoundOperator):
    """An operator whose kernel takes a `ProgramTuner` after its options."""

    @functools.cached_property
    def _tuner(self) -> ProgramTuner:
        return ProgramTuner.from_engine(self.engine)

    def run_kernel(self, kernel: Any, parents: Array, children: Array) -> Any:
        """Call `kernel` to fill `children` from `parents`, and return its result."""
        return self.engine.call_kernel(
            kernel, self.engine.workspace, self.rules, self.options, self._tuner, parents, children
        )


TUNE = Operator(
    kernel=apply_tune,
    parent_count=1,
    summary="fits a program's constants by least squares",
    default_options=TuningOptions(),
    required_roles=("slope",),
    uses_target=True,
    bound_class=TuningOperator,
)
