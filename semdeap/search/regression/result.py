"""The solver's result for one target."""

from dataclasses import dataclass
from typing import NamedTuple

from semdeap.jit.arrays import Array
from semdeap.objectives.noise import NoiseModel
from semdeap.programs.program import Program


class FittedConstant(NamedTuple):
    """A fitted constant of a formula, or a combination of several. The fields are the columns of `constants_`.

    Attributes:
        name: Its name in the form, or `c0`, `c1`, …; for a combination, an expression in those names.
        value: Its estimate, at full precision.
        error: Its standard error, which is infinite if the constant is not identifiable.
    """

    name: str
    value: float
    error: float


@dataclass(frozen=True)
class TargetResult:
    """The solver's result for one target, or for one class of a classifier.

    Attributes:
        program: The selected formula, with its constants rounded.
        front: The Pareto front by increasing size, as pairs of a formula and its error. It contains `program`, and may
            continue with longer formulas that the data does not justify.
        constants: The constants of `program`.
        combinations: The identifiable combinations of the constants that are not identifiable singly.
        noise: The selected noise model, or None for a truth table.
        error_scale: The factor by which stated uncertainties were enlarged, because the residuals reject them.
        outliers: The indices of the rows that were excluded from the fit.
        is_exact: Whether the residuals are only rounding error.
        formulas: The candidates, from which a later search can start. The selected formula is the first.
        evaluation_count: The number of offspring whose constants the search optimized.
    """

    program: Program
    front: tuple[tuple[Program, float], ...]
    constants: tuple[FittedConstant, ...] = ()
    combinations: tuple[FittedConstant, ...] = ()
    noise: NoiseModel | None = None
    error_scale: float = 1.0
    outliers: tuple[int, ...] = ()
    is_exact: bool = False
    formulas: tuple[Array, ...] = ()
    evaluation_count: int = 0

    @property
    def noise_name(self) -> str:
        """The name of the noise model, regardless of outliers. It is "absolute" for a truth table."""
        return self.noise.name if self.noise else "absolute"
