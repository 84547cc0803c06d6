"""`Objective`: the targets and the loss, in the form that kernels read.

The objective defines a program's error. It is independent of the papers' semantic distance, by which the library is
searched and which is always Manhattan.
"""

from typing import NamedTuple

import numpy as np

from semdeap.errors import InputError
from semdeap.jit.arrays import Array, Floats, Floats2, allocate_aligned
from semdeap.jit.kernel import inline
from semdeap.jit.struct import Struct
from semdeap.objectives.loss_probing import estimate_case_weights, is_scale_invariant
from semdeap.objectives.losses import LOSSES, MANHATTAN, CaseLoss, Loss, LossFunction
from semdeap.primitives.callbacks import CallbackRegistry
from semdeap.semantic_vector import Domain

MAX_LABEL_COUNT = 100  # classes; each needs a program output
SCALING_TOLERANCE = 1e-13  # relative to the target's magnitude: the rounding error of an exact least-squares fit


class ObjectiveConfig(NamedTuple):
    """The settings that define the error, other than the target.

    Attributes:
        loss: The loss.
        scaling: Whether a scale and an offset are fitted to a program's outputs before the loss is applied.
        weights: The weight of each case, or None for equal weights.
        labels: All class labels, for a classification target that may lack some.
    """

    loss: Loss = MANHATTAN
    scaling: bool = False
    weights: Array | None = None
    labels: Array | None = None


class Objective(Struct):
    """The targets of a program's outputs, and the loss. `program_error` has the kernels that apply it.

    Attributes:
        domain: The layout of a row.
        targets: One row per output. For classification, 1 on the cases with the output's label and 0 elsewhere.
        active_output: The output that operators are currently varying.
        case_loss: A `CaseLoss` value.
        is_multiclass: Whether there are more than two labels, with one output each. The greatest output predicts.
        case_weights: The weight of each case, with mean 1.
        is_weighted: Whether the weights differ.
        divisors: For each output, the divisor of its sum of case losses.
        variances: For each output, the variance of its target.
        takes_square_root: Whether the error is the square root of the summed losses.
        uses_scaling: Whether the prediction is `scale * outputs + offset`, fitted by least squares.
        is_scale_invariant: Whether the error ignores scale and offset, through scaling or a user-defined loss.
        tolerances: For each output, the largest residual that counts as 0. It is positive only for fitted predictions.
        predictions: Each output's latest predictions. They are written only if `needs_predictions`, or for a `Score`.
        effective_target: Scratch of `compute_effective_target`.
        user_loss_address: The address of a callback that applies a user-defined loss to `predictions`, or 0.
        user_loss_value: The result of that callback.
    """

    domain: Domain
    targets: Floats2
    active_output: int
    case_loss: int
    is_multiclass: bool
    case_weights: Floats
    is_weighted: bool
    divisors: Floats
    variances: Floats
    takes_square_root: bool
    uses_scaling: bool
    is_scale_invariant: bool
    tolerances: Floats
    predictions: Floats2
    effective_target: Floats
    user_loss_address: int
    user_loss_value: float

    @classmethod
    def create(cls, domain: Domain, y: Array, config: ObjectiveConfig, callbacks: CallbackRegistry) -> Objective:
        """Return the objective for the target `y`, of shape (case count,) or (case count, output count).

        Raises:
            InputError: If `config` is incompatible with `domain` or `y`.
        """
        _validate_config(config, domain)
        loss = config.loss
        if domain.is_boolean and loss is LOSSES["euclidean"]:
            loss = MANHATTAN  # on truth values, both stand for the Hamming distance
        targets = y.reshape(len(y), -1).T
        if loss.is_classification and not domain.is_boolean:
            targets = _encode_labels(targets, config.labels)
        targets = targets.astype(float)

        weights = np.ones(len(y)) if config.weights is None else config.weights / config.weights.mean()
        included = slice(None) if weights.all() else weights > 0
        included_targets = targets[:, included]
        divisors = np.full(len(targets), float(y.size if loss.is_mean else 1))
        if loss.is_normalized:
            weighted_variances = _compute_weighted_variances(included_targets, weights[included])
            divisors *= np.where(weighted_variances > 0, weighted_variances, 1.0)

        objective = cls(
            domain=domain,
            targets=allocate_aligned((len(targets), domain.row_width)),
            case_loss=loss.case_loss,
            is_multiclass=targets.size > y.size,
            case_weights=weights,
            is_weighted=bool(np.ptp(weights)),
            divisors=divisors,
            variances=included_targets.var(axis=1),
            takes_square_root=loss.takes_square_root,
            uses_scaling=config.scaling,
            is_scale_invariant=config.scaling,
            tolerances=compute_fit_tolerances(included_targets) if config.scaling else np.zeros(len(targets)),
            predictions=allocate_aligned((len(targets), domain.row_width)),
            effective_target=allocate_aligned((domain.row_width,)),
        )
        objective.targets[:] = [domain.pack_outputs(target) for target in targets]
        if loss.function:
            result_address = objective.get_field_address("user_loss_value")
            objective.user_loss_address = callbacks.register_loss(
                loss.function, objective.predictions, y, result_address
            )
        return objective

    @property
    def active_target(self) -> Array:
        """The target row of `active_output`."""
        return self.targets[self.active_output]

    def adapt_to_user_loss(self, function: LossFunction, y: Array) -> None:
        """Probe the loss `function` near `y`, and adopt its scale invariance or its case weights."""
        self.is_scale_invariant = is_scale_invariant(function, y)
        if self.is_scale_invariant:
            return
        weights = estimate_case_weights(function, y)
        if weights is not None:
            self.case_weights[:] = weights / weights.mean()
            self.is_weighted = True


@inline
def is_classification(objective: Objective) -> bool:
    """Return whether the loss of `objective` reads outputs as log-odds."""
    return objective.case_loss >= CaseLoss.LOGISTIC


def compute_fit_tolerances(targets: Array) -> Array:
    """Return, for each row of `targets`, the largest residual of fitted predictions that is only rounding error."""
    return np.abs(targets).max(axis=1) * SCALING_TOLERANCE


def _compute_weighted_variances(targets: Array, weights: Array) -> Array:
    """Return the variance of each row of `targets` under the case `weights`."""
    means = np.average(targets, axis=1, weights=weights, keepdims=True)
    return np.average((targets - means) ** 2, axis=1, weights=weights)


def _validate_config(config: ObjectiveConfig, domain: Domain) -> None:
    """Raise `InputError` if the settings in `config` conflict with each other or with `domain`."""
    real_only_settings = {
        "scaling": config.scaling,
        "a weight for each case": config.weights is not None,
        "fitness log-loss": config.loss.case_loss == CaseLoss.LOGISTIC,
    }
    for setting, is_set in real_only_settings.items():
        if is_set and domain.is_boolean:
            raise InputError(f"{setting} needs real outputs, and the problem is Boolean")
    if config.weights is not None and config.loss.function:
        raise InputError(
            "weights cannot be combined with a user-defined fitness; apply them inside the function, "
            "and the operators will detect them"
        )


def _encode_labels(targets: Array, extra_labels: Array | None) -> Array:
    """Return Boolean indicator rows for `targets`, of shape (output count, case count).

    With up to two labels, each row indicates the greater. With more, the single row of `targets` is one-hot encoded.
    """
    labels = np.unique(targets if extra_labels is None else np.append(targets, extra_labels))
    if len(labels) <= 2:
        return targets > (labels[0] if len(labels) == 2 else 0)
    if len(targets) > 1 or len(labels) > MAX_LABEL_COUNT or (labels % 1).any():
        raise InputError(
            f"the fitness requires class labels, but the target has {len(labels):,} distinct values; "
            f"expected two, or up to {MAX_LABEL_COUNT} integers in one column"
        )
    return targets == labels[:, np.newaxis]
