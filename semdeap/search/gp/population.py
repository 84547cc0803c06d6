"""The `Population` record, and functions that evaluate or measure an array of programs."""

import copy
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from semdeap.engine.engine import Engine
from semdeap.engine.scoring import compute_population_case_errors, compute_population_errors
from semdeap.jit.arrays import Array
from semdeap.objectives.program_error import needs_predictions
from semdeap.search.gp.statistics import count_distinct_subtrees


class Offspring(NamedTuple):
    """Programs that have not been evaluated yet.

    Attributes:
        programs: Root indices, with shape (programs, outputs).
        attributes: As in `Population`.
    """

    programs: Array
    attributes: Array | None


class Population(NamedTuple):
    """Evaluated programs in an engine's node store.

    Attributes:
        programs: Root indices, with shape (programs, outputs).
        errors: The error of each program.
        attributes: For each program, a dict of the attributes that plugins have set on its DEAP individual. None if
            no plugin receives individuals.
    """

    programs: Array
    errors: Array
    attributes: Array | None = None

    @classmethod
    def from_programs(cls, engine: Engine, programs: Array, attributes: Array | None = None) -> Population:
        """Evaluate `programs` in `engine`, and return them as a population."""
        errors = np.empty(len(programs))
        if engine.thread_count == 1:
            engine.call_kernel(compute_population_errors, engine.workspace, programs, errors)
        else:
            _compute_errors_in_parallel(engine, programs, errors)
        return cls(programs, errors, attributes)

    @classmethod
    def concatenate(cls, populations: Sequence[Population]) -> Population:
        """Return the members of all `populations`, in that order."""
        programs, errors, attributes = zip(*populations, strict=True)
        all_attributes = None if attributes[0] is None else np.concatenate(attributes)
        return cls(np.concatenate(programs), np.concatenate(errors), all_attributes)

    def take(self, indices: Array | slice) -> Population:
        """Return the members at `indices`. They share their attribute dicts with this population."""
        attributes = None if self.attributes is None else self.attributes[indices]
        if isinstance(indices, slice):
            return Population(self.programs[indices], self.errors[indices], attributes)
        # `ndarray.take` is faster than fancy indexing.
        return Population(self.programs.take(indices, axis=0), self.errors.take(indices), attributes)

    def take_best(self, count: int) -> Population:
        """Return the `count` members with the lowest errors, in ascending order. Ties go to the earlier member."""
        return self.take(self.errors.argsort(kind="stable")[:count])

    def clone(self, indices: Array | slice) -> Population:
        """Return the members at `indices`, each with a deep copy of its attributes."""
        members = self.take(indices)
        if members.attributes is None:
            return members
        copies: list[Any] = [copy.deepcopy(attributes) if attributes else {} for attributes in members.attributes]
        return members._replace(attributes=np.array(copies, object))


def _compute_errors_in_parallel(engine: Engine, programs: Array, errors: Array) -> None:
    """Fill `errors` for `programs` on the engine's threads, halving the batch until its outputs fit in the cache."""
    # The objective has a single buffer for predictions, so a loss that uses it scores one program at a time.
    chunk_count = 1 if needs_predictions(engine.objective) else engine.thread_count
    calls = zip(
        itertools.repeat(engine.workspace), np.array_split(programs, chunk_count), np.array_split(errors, chunk_count)
    )
    if engine.try_call_parallel(compute_population_errors, list(calls), programs.ravel()):
        return
    if len(programs) == 1:
        engine.call_kernel(compute_population_errors, engine.workspace, programs, errors)
        return
    middle = len(programs) // 2
    _compute_errors_in_parallel(engine, programs[:middle], errors[:middle])
    _compute_errors_in_parallel(engine, programs[middle:], errors[middle:])


def compute_case_error_matrix(engine: Engine, programs: Array) -> Array:
    """Return the error of `programs` on every fitness case, with shape (programs, outputs * cases)."""
    program_count, output_count = programs.shape
    case_errors = np.empty((program_count, output_count * engine.domain.cases))
    engine.call_kernel(compute_population_case_errors, engine.workspace, programs, case_errors)
    return case_errors


def compute_program_sizes(engine: Engine, programs: Array) -> Array:
    """Return the node count of each of `programs`, as defined by `Program.size`."""
    if programs.shape[1] == 1:
        return engine.store.nodes["size"][programs[:, 0]]
    sizes = np.empty(len(programs))
    count_distinct_subtrees(engine.store, programs, sizes)
    return sizes
