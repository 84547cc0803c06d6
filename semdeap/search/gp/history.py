"""Recording of a run's per-generation statistics."""

import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np

from semdeap.config.setup import Setup
from semdeap.jit.arrays import Array
from semdeap.jit.clock import get_cpu_time
from semdeap.plugins import Plugin
from semdeap.search.gp.breeding import Breeder
from semdeap.search.gp.evaluator import Evaluator
from semdeap.search.gp.population import Population
from semdeap.search.gp.statistics import GEOMETRY_CLASSES, PROGRESS_CLASSES, SUMMARY_COLUMNS, summarize_population
from semdeap.search.interface import History

_ERROR_QUARTILES = {"error_q1": 0.25, "error_median": 0.5, "error_q3": 0.75}


class HistoryRecorder:
    """Records the standard statistics of each generation, and the optional ones that the `statistics` key lists.

    Args:
        setup: The run's operator mix and settings.
        evaluator: The engines of the problem.
        breeders: The breeder of each island.
        start_time: The value of `get_cpu_time()` at the start of the run.

    Attributes:
        cpu_seconds: The CPU time from the start of the run to the end of the last recorded generation.
    """

    def __init__(self, setup: Setup, evaluator: Evaluator, breeders: Sequence[Breeder], start_time: float) -> None:
        self.cpu_seconds = 0.0
        self._setup = setup
        self._evaluator = evaluator
        self._breeders = breeders
        self._start_time = start_time
        self._standard_rows: list[tuple[float, ...]] = []
        self._optional_rows: list[dict[str, float]] = []

    def record_generation(
        self, population: Population, best_roots: Array, best_error: float, full_error: float | None
    ) -> None:
        """Append the statistics of `population`.

        Args:
            population: The survivors of the generation.
            best_roots: The best-of-run program so far.
            best_error: Its training error.
            full_error: With down-sampling, the error on all training cases of the generation's best new program. It
                is recorded instead of the population's minimum error, which refers to the sample.
        """
        engine = self._evaluator.working_engine
        min_error, *summary = engine.call_kernel(
            summarize_population, engine.workspace, population.programs, population.errors
        )
        statistics = self._setup.settings.statistics
        if statistics:
            row: dict[str, float] = {}
            for statistic in statistics:
                row |= self._compute_statistic(statistic, population, best_roots, best_error)
            self._optional_rows.append(row)
        self.cpu_seconds = get_cpu_time() - self._start_time
        self._standard_rows.append((self.cpu_seconds, min_error if full_error is None else full_error, *summary))

    def build_history(self) -> History:
        """Return the recorded statistics. A column that a plugin omitted in some generation is NaN there."""
        rows = np.array(self._standard_rows)
        optional_columns = list(dict.fromkeys(itertools.chain.from_iterable(self._optional_rows)))
        if optional_columns:
            values = [[row.get(column, math.nan) for column in optional_columns] for row in self._optional_rows]
            rows = np.hstack([rows, values])
        return History(("cpu_seconds", *SUMMARY_COLUMNS, *optional_columns), rows)

    def _compute_statistic(
        self, statistic: str | Plugin, population: Population, best_roots: Array, best_error: float
    ) -> Mapping[str, float]:
        """Return the values of the optional `statistic` by column name."""
        if isinstance(statistic, Plugin):
            return self._call_plugin(statistic, population)
        if statistic == "test_error":
            _, _, test_score = self._evaluator.export_and_score(best_roots, best_error)
            return {statistic: test_score.error if test_score else math.nan}
        if statistic == "quartiles":
            quartiles = np.quantile(population.errors, tuple(_ERROR_QUARTILES.values()))
            return dict(zip(_ERROR_QUARTILES, quartiles, strict=True))
        return self._sum_outcomes()

    def _call_plugin(self, plugin: Plugin, population: Population) -> Mapping[str, float]:
        """Return the number, or the mapping of numbers, that `plugin` computes from `population`, by column name."""
        adapter = self._breeders[0].adapter
        with adapter.expose_individuals(population) as individuals:
            result = adapter.bind_plugin(plugin)(individuals)
        with plugin.attribute_errors():
            if isinstance(result, Mapping):
                return {f"{plugin.name}.{key}": float(value) for key, value in result.items()}
            return {plugin.name: float(result)}

    def _sum_outcomes(self) -> Mapping[str, float]:
        """Return the child counts of all islands, in columns named `<operator>.<geometry class>.<progress class>`."""
        operator_names = [setup_operator.name for setup_operator in self._setup.mix]
        columns = map(".".join, itertools.product(operator_names, GEOMETRY_CLASSES, PROGRESS_CLASSES))
        counts = np.sum([breeder.outcomes for breeder in self._breeders], axis=0)
        return dict(zip(columns, counts.ravel().tolist(), strict=True))
