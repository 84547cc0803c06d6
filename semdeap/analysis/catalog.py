"""Look-up of the parameters, problems, programs and histories that results directories store beside their runs."""

import contextlib
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from semdeap.errors import InputError
from semdeap.jit.arrays import Array
from semdeap.objectives.losses import LOSSES
from semdeap.primitives.built_in import BUILT_IN_PRIMITIVES
from semdeap.primitives.primitive import Primitive
from semdeap.problems.benchmarks import BENCHMARKS, load_benchmark
from semdeap.problems.formula_problems import FormulaProblem
from semdeap.problems.problem import Problem
from semdeap.programs.program import Program
from semdeap.sweep.results.dataset_store import get_dataset_path, read_dataset
from semdeap.sweep.results.history import HISTORY_FILE, HistoryDatabase
from semdeap.sweep.results.manifest import Manifest, get_planned_run_counts, get_setup_parameters, read_manifest

# The two domains, as reports name them.
REGRESSION = "regression"
BOOLEAN = "Boolean"

type GroupKey = tuple[str, str]  # a problem's name and a setup's label


class SetupLocation(NamedTuple):
    """Where the runs of one setup on one problem are stored.

    Attributes:
        directory: The results directory.
        setup_name: The setup's name in that directory.
    """

    directory: Path
    setup_name: str


class GroupHistories(NamedTuple):
    """The statistics by generation of several runs of one setup on one problem.

    Attributes:
        key: The problem and the setup.
        columns: The names of the statistics.
        runs: For each run, an array of shape (generations, columns).
    """

    key: GroupKey
    columns: list[str]
    runs: list[Array]


def is_classification_loss(name: str) -> bool:
    """Return whether `name` is a built-in loss that treats a program's outputs as class scores."""
    return name in LOSSES and LOSSES[name].is_classification


class SweepCatalog:
    """The manifests of one or more results directories, merged into one experiment.

    A setup is identified by its label: its name, prefixed with its directory's if another directory has the same
    setup on the same problem. A `run` argument is a row of `runs.csv` whose `setup` is such a label.

    Attributes:
        manifests: The manifest of each distinct directory.
        setup_labels: For each directory, the label of each setup by name.
        locations: Where the runs of each planned problem and setup are stored.
        varied_parameters: For each setup, the values of the keys that its sweep varied.
        planned_run_count: The number of runs that the sweeps would have if they were complete.
    """

    def __init__(self, directories: Sequence[Path]) -> None:
        distinct_directories = {directory.resolve(): directory for directory in directories}.values()
        self.manifests = {directory: read_manifest(directory) for directory in distinct_directories}
        self._check_datasets()
        self.setup_labels = {directory: self._label_setups(directory) for directory in self.manifests}
        self.locations: dict[GroupKey, SetupLocation] = {}
        self.varied_parameters: dict[str, dict[str, Any]] = {}
        self.planned_run_count = 0
        self._datasets: dict[str, Problem] = {}
        for directory, manifest in self.manifests.items():
            labels = self.setup_labels[directory]
            for (problem, setup), run_count in get_planned_run_counts(manifest).items():
                self.locations[problem, labels[setup]] = SetupLocation(directory, setup)
                self.planned_run_count += run_count
            for setup, parameters in manifest["setups"].items():
                self.varied_parameters[labels[setup]] = parameters.get("varied", {})

    def _check_datasets(self) -> None:
        """Raise an `InputError` if two directories have different data under the same problem name."""
        digests: dict[str, str | None] = {}
        for manifest in self.manifests.values():
            for problem, entry in manifest["problems"].items():
                digest = entry.get("data")
                if digests.setdefault(problem, digest) != digest:
                    raise InputError(f"the directories have different data under the problem name '{problem}'")

    def _label_setups(self, directory: Path) -> dict[str, str]:
        """Return the label of each setup in `directory`, by name."""
        manifest = self.manifests[directory]
        other_keys: set[GroupKey] = set()
        for other_directory, other_manifest in self.manifests.items():
            if other_directory != directory:
                other_keys.update(get_planned_run_counts(other_manifest))
        ambiguous_setups = {setup for _, setup in other_keys.intersection(get_planned_run_counts(manifest))}
        has_unique_names = len({path.resolve().name for path in self.manifests}) == len(self.manifests)
        prefix = directory.resolve().name if has_unique_names else directory
        return {setup: f"{prefix}: {setup}" if setup in ambiguous_setups else setup for setup in manifest["setups"]}

    def list_problems(self) -> list[str]:
        """Return the names of all problems, in the order of the parameter files."""
        return list(dict.fromkeys(name for manifest in self.manifests.values() for name in manifest["problems"]))

    def _find_problem_directory(self, problem: str) -> Path:
        """Return the first directory that has `problem`."""
        return next(directory for directory, manifest in self.manifests.items() if problem in manifest["problems"])

    def get_problem_entry(self, problem: str) -> Manifest:
        """Return the manifest's entry for `problem`. It has the key "data" if the directory stores the cases."""
        return self.manifests[self._find_problem_directory(problem)]["problems"][problem]

    def get_parameters(self, problem: str, setup: str) -> Manifest:
        """Return the parameters with which `setup` ran on `problem`, by key."""
        location = self.locations[problem, setup]
        return get_setup_parameters(self.manifests[location.directory], location.setup_name)

    def load_problem(self, problem: str) -> Problem:
        """Return the stored dataset of `problem`, or else the benchmark of that name with its default cases."""
        entry = self.get_problem_entry(problem)
        if "data" not in entry:
            return load_benchmark(problem)
        if problem not in self._datasets:
            path = get_dataset_path(self._find_problem_directory(problem), entry["data"])
            self._datasets[problem] = read_dataset(path)
        return self._datasets[problem]

    def load_run_problem(self, problem: str, parameters: Manifest, run_seed: int = 0) -> Problem:
        """Return `problem` as `load_problem` does, but a benchmark with the cases of a run under `parameters`."""
        if "data" in self.get_problem_entry(problem):
            return self.load_problem(problem)
        case_seed = run_seed + 1 if parameters["cases.each_run"] else parameters["cases.set"]
        return load_benchmark(problem, parameters["cases.count"], case_seed)

    def get_domain(self, problem: str) -> str:
        """Return the domain of `problem`: `BOOLEAN` or `REGRESSION`."""
        is_boolean = BENCHMARKS[problem].is_boolean if problem in BENCHMARKS else self.load_problem(problem).boolean
        return BOOLEAN if is_boolean else REGRESSION

    def get_split_key(self, problem: str, setup: str) -> Hashable:
        """Return a key that is equal for two setups whose runs on `problem` pair by number, or None if they cannot.

        Runs pair if their cases differ from run to run, and depend only on the run's number.
        """
        entry = self.get_problem_entry(problem)
        if "folds" in entry:
            return "folds"
        parameters = self.get_parameters(problem, setup)
        if not parameters["cases.each_run"]:
            return None
        if "data" in entry:
            return "each run" if self.load_problem(problem).test else None
        benchmark = BENCHMARKS[problem]
        if isinstance(benchmark, FormulaProblem) and benchmark.is_resamplable:
            return "each run", parameters["cases.count"]
        return None  # the papers' problems draw their cases from the run's seed, which differs between setups

    def is_classification(self, run: pd.Series) -> bool:
        """Return whether the outputs of the program of `run` are class scores."""
        return is_classification_loss(self.get_parameters(run["problem"], run["setup"])["fitness"])

    def read_program(self, run: pd.Series) -> Program | None:
        """Return the program of `run`, or None if it has none or its file is missing."""
        text = run["program"]
        if not isinstance(text, str):
            return None
        if not text.startswith("programs/"):
            return Program.parse(text)
        path = self.locations[run["problem"], run["setup"]].directory / "programs" / Path(text).name
        return Program.parse(path.read_text("utf-8")) if path.is_file() else None

    def get_built_in_primitives(self, run: pd.Series) -> dict[str, Primitive]:
        """Return the built-in primitives, by name, that no plugin can have shadowed in the program of `run`."""
        key = "primitives.boolean" if self.get_domain(run["problem"]) == BOOLEAN else "primitives.real"
        names = self.get_parameters(run["problem"], run["setup"])[key]
        has_plugin = any(":" in name for name in names)
        if not has_plugin:
            return BUILT_IN_PRIMITIVES
        return {name: BUILT_IN_PRIMITIVES[name] for name in names if name in BUILT_IN_PRIMITIVES}

    def read_executable_program(self, run: pd.Series) -> Program | None:
        """Return the program of `run`, or None if it is missing or calls a plugin, which a report never imports."""
        program = self.read_program(run)
        if program is None:
            return None
        called_names = {name for name, arguments in program.steps if arguments or name.endswith("()")}
        return program if called_names <= self.get_built_in_primitives(run).keys() else None

    def read_histories(self, keys: Sequence[GroupKey], max_run_count: int) -> Iterator[GroupHistories]:
        """Yield the histories of the first `max_run_count` runs of each of `keys` that has any.

        Runs whose columns differ from those of the first run are skipped.
        """
        with contextlib.ExitStack() as stack:
            databases = {
                directory: stack.enter_context(contextlib.closing(HistoryDatabase(directory)))
                for directory in self.manifests
                if (directory / HISTORY_FILE).exists()
            }
            for problem, setup in keys:
                location = self.locations[problem, setup]
                if location.directory not in databases:
                    continue
                histories = databases[location.directory].read_histories(problem, location.setup_name, max_run_count)
                if histories:
                    _, first_columns, _ = histories[0]
                    runs = [rows for _, columns, rows in histories if columns == first_columns]
                    yield GroupHistories((problem, setup), first_columns, runs)
