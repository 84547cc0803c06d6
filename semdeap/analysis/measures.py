"""The performance measures by which a report ranks setups. Each is a column of the summary table."""

from typing import NamedTuple


class Measure(NamedTuple):
    """The description of one performance measure.

    Attributes:
        label: Its name in captions and sentences.
        sign: 1 if lower values are better, and -1 if higher values are.
    """

    label: str
    sign: int = 1


SUCCESS_RATE = "success_rate"
MEDIAN_TRAIN_ERROR = "median_train_error"
MEDIAN_TEST_ERROR = "median_test_error"
MEAN_TRAIN_ERROR = "mean_train_error"

MEASURES = {
    SUCCESS_RATE: Measure("success rate", sign=-1),
    MEDIAN_TRAIN_ERROR: Measure("median training error"),
    MEDIAN_TEST_ERROR: Measure("median test error"),
    MEAN_TRAIN_ERROR: Measure("mean training error"),
    "successes_per_hour": Measure("successes per hour", sign=-1),
    "success_generation": Measure("generation of success"),
    "best_size": Measure("size of the best program"),
    "cpu_seconds": Measure("CPU time"),
}
