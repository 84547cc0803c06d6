"""The runs of one or more results directories, as one experiment whose setups can be compared."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from semdeap.analysis.catalog import SweepCatalog
from semdeap.analysis.rescoring import Rescorer
from semdeap.analysis.runs import check_unique_runs, read_run_chunks
from semdeap.errors import InputError
from semdeap.objectives.losses import LOSSES
from semdeap.sweep.results.runs_csv import COLUMNS

_RETAINED_COLUMNS = [column for column in COLUMNS if column not in ("program", "failure")]


def _update_best_runs(best_runs: dict[str, pd.Series], runs: pd.DataFrame) -> None:
    """Replace each problem's entry in `best_runs` if one of `runs` has a lower error, or the same with fewer nodes."""
    ranked_runs = runs.dropna(subset="program").sort_values(["train_error", "best_size"])
    for _, run in ranked_runs.drop_duplicates("problem").iterrows():
        best_run = best_runs.setdefault(run["problem"], run)
        if (run["train_error"], run["best_size"]) < (best_run["train_error"], best_run["best_size"]):
            best_runs[run["problem"]] = run


@dataclass
class Results:
    """The merged and rescored runs of several sweeps.

    Attributes:
        catalog: The sweeps' parameters, problems, programs and histories.
        rescorer: Records the problems on which errors or successes were converted.
        runs: The runs that did not fail, without their programs. `problem` and `setup` are categorical.
        best_runs: For each problem that has a program, the full row of the run with the lowest training error.
            Ties go to the smaller program.
        failed_run_count: The number of runs that raised an exception.
    """

    catalog: SweepCatalog
    rescorer: Rescorer
    runs: pd.DataFrame
    best_runs: dict[str, pd.Series]
    failed_run_count: int

    @classmethod
    def read(cls, directories: Sequence[Path]) -> Results:
        """Read and merge the results in `directories`.

        Raises:
            InputError: If a directory is damaged or inconsistent with another, or if no run has finished.
        """
        catalog = SweepCatalog(directories)
        rescorer = Rescorer(catalog)
        best_runs: dict[str, pd.Series] = {}
        failed_run_count = 0
        frames = []
        for directory, manifest in catalog.manifests.items():
            for chunk in read_run_chunks(directory, manifest):
                chunk["setup"] = chunk["setup"].map(catalog.setup_labels[directory])
                has_failed = chunk["failure"].notna()
                failed_run_count += int(has_failed.sum())
                finished_runs = rescorer.rescore_runs(chunk[~has_failed])
                _update_best_runs(best_runs, finished_runs)
                frames.append(finished_runs[_RETAINED_COLUMNS].copy())  # the copy releases the programs

        source = ", ".join(map(str, directories))
        if all(frame.empty for frame in frames):
            raise InputError(f"{source}: no run has finished yet")
        runs = pd.concat(frames, ignore_index=True)
        check_unique_runs(runs, source)
        runs["problem"] = pd.Categorical(runs["problem"], catalog.list_problems()).remove_unused_categories()
        runs["setup"] = pd.Categorical(runs["setup"], list(catalog.varied_parameters)).remove_unused_categories()
        return cls(catalog, rescorer, runs, best_runs, failed_run_count)

    @property
    def problems(self) -> list[str]:
        """The names of the problems that have runs, in the order of the parameter files."""
        return list(self.runs["problem"].cat.categories)

    @property
    def setups(self) -> list[str]:
        """The labels of the setups that have runs, in the order of the parameter files."""
        return list(self.runs["setup"].cat.categories)

    def list_summed_losses(self) -> list[str]:
        """Return the names of the setups' losses that grow with the number of cases, on problems with a test set."""
        keys = self.runs.dropna(subset="test_error")[["problem", "setup"]].drop_duplicates()
        keys = keys[~keys["problem"].isin(self.rescorer.common_metrics)].drop_duplicates("setup")
        used_losses = {self.catalog.get_parameters(problem, setup)["fitness"] for problem, setup in keys.to_numpy()}
        return [name for name, loss in LOSSES.items() if name in used_losses and not loss.is_mean]
