"""Evaluation of formulas from Python."""

import numpy as np

from semdeap.jit.arrays import Array, allocate_aligned
from semdeap.objectives.residuals import ResidualLoss
from semdeap.primitives.call_frame import CallFrame
from semdeap.primitives.callbacks import CallbackRegistry
from semdeap.primitives.function_pointers import get_forward_pointer, get_role_pointer
from semdeap.search.regression.expression.function_set import MAX_ARITY, FunctionSet
from semdeap.search.regression.expression.nodes import NODE_CAPACITY, is_exponent
from semdeap.search.regression.optimization.domain_check import VALID, check_domain
from semdeap.search.regression.optimization.tape import (
    LOG_OF_ZERO,
    MAX_PARAMETERS,
    ROWS_PER_NODE,
    Tape,
    evaluate_nodes,
)
from semdeap.semantic_vector import Domain


def _create_frame(X: Array, width: int) -> CallFrame:
    """Return a tape's call frame for the inputs `X`, with rows of length `width`."""
    sample_count, input_count = X.shape
    rows = allocate_aligned((2 * input_count + ROWS_PER_NODE * NODE_CAPACITY, width))
    rows[:input_count, :sample_count] = X.T
    rows[:input_count, sample_count:] = X[:1].T  # padding with a valid sample avoids slow special values
    with np.errstate(divide="ignore"):
        rows[input_count : 2 * input_count] = np.maximum(np.log(np.abs(rows[:input_count])), LOG_OF_ZERO)
    return CallFrame(
        rows=rows, argument_rows=np.zeros(MAX_ARITY, np.int32), inversion_buffer=allocate_aligned((2, width))
    )


def _link_functions(function_set: FunctionSet, callbacks: CallbackRegistry) -> Array:
    """Return a copy of the function table with the addresses that call the functions through `callbacks`."""
    table = function_set.grammar.functions.copy()
    for record, function in zip(table, function_set.functions, strict=True):
        record["forward"] = get_forward_pointer(function, callbacks)
        record["derivative"] = get_role_pointer(function, "slope", callbacks)
    return table


class FormulaEvaluator:
    """Owns a `Tape`, and the Python callbacks that its kernels call. It must outlive every use of the tape.

    Args:
        function_set: The functions that formulas may call.
        X: Inputs, of shape (samples, inputs).
        residual_loss: The targets and the loss function.
    """

    def __init__(self, function_set: FunctionSet, X: Array, residual_loss: ResidualLoss) -> None:
        sample_count, input_count = X.shape
        domain = Domain.create(sample_count, is_boolean=False)
        frame = _create_frame(X, domain.row_width)
        self._callbacks = CallbackRegistry(frame, domain)
        self._callbacks.refresh_row_view()
        self._callbacks.exceptions = function_set.callback_errors
        self.tape = Tape(
            grammar=function_set.grammar,
            functions=_link_functions(function_set, self._callbacks),
            residual_loss=residual_loss,
            frame=frame,
            input_count=input_count,
            sample_count=sample_count,
            value_rows=np.zeros(NODE_CAPACITY, np.int64),
            residuals=allocate_aligned((sample_count,)),
            output_adjoint=allocate_aligned((sample_count,)),
            jacobian=allocate_aligned((MAX_PARAMETERS, sample_count)),
            parameter_nodes=np.zeros(NODE_CAPACITY, np.int64),
            parameter_indices=np.zeros(NODE_CAPACITY, np.int64),
        )

    @classmethod
    def create_for_predictions(cls, function_set: FunctionSet, X: Array) -> FormulaEvaluator:
        """Return an evaluator for `X` with a placeholder loss."""
        return cls(function_set, X, ResidualLoss.create_squared(X[:, 0], X[:, 0]))

    def get_jacobian(self, formula: Array) -> Array:
        """Return the derivatives of the weighted predictions, of shape (samples, parameters), after `compute_jacobian`.

        Unlike `tape.jacobian`, they are with respect to the value of every parameter.
        """
        tape = self.tape
        nodes = formula[tape.parameter_nodes[: tape.parameter_count]]
        jacobian = tape.jacobian[: len(nodes)].T / np.where(is_exponent(nodes), 1.0, nodes["value"])
        return np.nan_to_num(jacobian, posinf=0.0, neginf=0.0)

    def evaluate_formula(self, formula: Array) -> tuple[Array, bool]:
        """Return the values of `formula`, and whether it has a pole or a domain violation."""
        tape = self.tape
        evaluate_nodes(tape, formula)
        predictions = tape.frame.rows[tape.value_rows[0], : tape.sample_count].copy()
        return predictions, check_domain(tape, formula) != VALID


def predict_formula(function_set: FunctionSet, formula: Array, X: Array) -> Array:
    """Return the values of `formula` on `X`. For several formulas, reusing a `FormulaEvaluator` is faster."""
    predictions, _ = FormulaEvaluator.create_for_predictions(function_set, X).evaluate_formula(formula)
    return predictions
