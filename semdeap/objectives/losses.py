"""The named losses, which define how the errors on single cases combine into a program's error."""

import enum
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from semdeap.errors import InputError, resolve_name

type LossFunction = Callable[[Any, Any], float]  # a user-defined loss of `(outputs, y)`


class CaseLoss(enum.IntEnum):
    """The loss on one case. The classification losses come last, and read an output as the log-odds of a label."""

    ABSOLUTE = 0
    SQUARED = 1
    LOGISTIC = 2
    ZERO_ONE = 3


@dataclass(frozen=True)
class Loss:
    """A sum of case losses over all cases and outputs, or a user-defined function.

    Attributes:
        summary: A description for `semdeap list`.
        case_loss: The loss on one case.
        is_mean: Whether the sum is divided by the number of terms.
        is_normalized: Whether each output's losses are divided by the variance of its target.
        takes_square_root: Whether the result is the square root of the sum or mean.
        function: A user-defined loss, which overrides the other fields.
    """

    summary: str
    case_loss: CaseLoss = CaseLoss.ABSOLUTE
    is_mean: bool = False
    is_normalized: bool = False
    takes_square_root: bool = False
    function: LossFunction | None = None

    @property
    def is_classification(self) -> bool:
        """Whether the target consists of class labels."""
        return self.case_loss in (CaseLoss.LOGISTIC, CaseLoss.ZERO_ONE)


LOSSES = {
    "manhattan": Loss("the sum of absolute errors"),
    "euclidean": Loss("the square root of the sum of squared errors", CaseLoss.SQUARED, takes_square_root=True),
    "mae": Loss("the mean absolute error", is_mean=True),
    "mse": Loss("the mean squared error", CaseLoss.SQUARED, is_mean=True),
    "rmse": Loss("the root mean squared error", CaseLoss.SQUARED, is_mean=True, takes_square_root=True),
    "nrmse": Loss(
        "the RMSE divided by the target's standard deviation",
        CaseLoss.SQUARED,
        is_mean=True,
        is_normalized=True,
        takes_square_root=True,
    ),
    "log-loss": Loss("the mean cross-entropy, with outputs as log-odds", CaseLoss.LOGISTIC, is_mean=True),
    "error-rate": Loss(
        "the fraction of wrong labels; a positive output predicts the greater label", CaseLoss.ZERO_ONE, is_mean=True
    ),
}
MANHATTAN = LOSSES["manhattan"]


def resolve_loss(fitness: object) -> Loss:
    """Return the loss for `fitness`, which is a key of `LOSSES` or a function of `(outputs, y)`."""
    if callable(fitness):
        return Loss("a user-defined function", function=fitness)
    if not isinstance(fitness, str):
        raise InputError(f"fitness must be a name or a function, not {fitness!r}")
    return LOSSES[resolve_name(fitness, LOSSES, "fitness")]
