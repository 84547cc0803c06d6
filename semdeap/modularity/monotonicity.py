"""Subgoal monotonicity (thesis §7.5 and §7.7).

A subgoal is a semantics. Its monotonicity is the Spearman correlation, over random programs, between a program's
error and the distance from the program's part to the subgoal.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from semdeap.config.settings import Settings
from semdeap.engine.engine import Engine
from semdeap.jit.arrays import Array, Floats, Floats2, Longs
from semdeap.jit.intrinsics import borrow_array, float_to_bits
from semdeap.jit.kernel import kernel
from semdeap.modularity.sampling import ProgramSample, symmetrize_distance
from semdeap.problems.problem import Problem
from semdeap.search.gp.primitive_set import create_engine
from semdeap.semantic_vector import Domain, compute_manhattan_distance

_CONSTANT_SUBGOAL_MAGNITUDES = (1, 2, 5, 10, 100, 1000)  # of a real problem; each is used with both signs
_MAX_BINS = 50  # per axis of a histogram

# Columns of the per-part totals from which the correlation is computed.
_PROGRAM_COUNT = 0  # the number of programs that have the part
_SCORE_SUM = 1  # the sum of their standardized error ranks


@dataclass(frozen=True)
class Modularity:
    """The result of the modularity analysis of one problem.

    Attributes:
        subgoals: The semantics of the subgoals, with shape (subgoals, cases). The special ones precede the random ones.
        special: The names of the special subgoals, which are the target and some constants.
        monotonicity: The monotonicity of each subgoal (thesis Equation 7.5.3).
        programs: The number of distinct programs from which it was estimated.
        quality_by_fitness: A histogram of the programs by fitness rank and by the rank of their part's proximity to
            the best subgoal.
        nearest_by_fitness: A histogram of the programs by fitness rank and by the monotonicity rank of the subgoal
            nearest to their part.
        mean_nearest: For each fitness bin, the mean of that monotonicity rank, scaled to [0, 1].
    """

    subgoals: Array
    special: tuple[str, ...]
    monotonicity: Array
    programs: int
    quality_by_fitness: Array
    nearest_by_fitness: Array
    mean_nearest: Array

    @property
    def best_subgoal(self) -> Array:
        """The semantics of the subgoal with the highest monotonicity."""
        return self.subgoals[self.monotonicity.argmax()]


@kernel
def _compute_distances(
    domain: Domain, parts: Floats2, subgoal: Floats, distances: Floats, sort_keys: Longs, index_bits: int
) -> None:
    """Fill `distances` with the distance from each of `parts` to `subgoal`, and `sort_keys` with a key for each.

    A key is the distance's bit pattern with the lowest `index_bits` replaced by the part's index. Sorting the keys
    ranks the parts without an `argsort`.
    """
    parts = borrow_array(parts)
    subgoal = borrow_array(subgoal)
    for index in range(len(parts)):
        distances[index] = symmetrize_distance(domain, compute_manhattan_distance(domain, parts[index], subgoal))
        sort_keys[index] = (float_to_bits(distances[index]) >> index_bits << index_bits) | index


@kernel
def _compute_spearman(sorted_keys: Longs, index_bits: int, part_totals: Floats2, program_count: int) -> float:
    """Return the Spearman correlation between the programs' errors and their parts' distances, with ties averaged.

    Args:
        sorted_keys: The keys from `_compute_distances`, in ascending order.
        index_bits: The number of low bits of a key that hold the part's index.
        part_totals: The columns `_PROGRAM_COUNT` and `_SCORE_SUM` of each part.
        program_count: The total number of programs.
    """
    index_mask = (1 << index_bits) - 1
    covariance = 0.0
    variance = 0.0
    preceding_count = 0.0  # programs whose distance is smaller than that of the current group of ties
    tie_count = 0.0
    tie_score_sum = 0.0
    for index in range(len(sorted_keys)):
        part = sorted_keys[index] & index_mask
        tie_count += part_totals[part, _PROGRAM_COUNT]
        tie_score_sum += part_totals[part, _SCORE_SUM]
        is_last = index + 1 == len(sorted_keys)
        if is_last or sorted_keys[index + 1] >> index_bits != sorted_keys[index] >> index_bits:
            centered_rank = preceding_count + (tie_count - program_count) / 2
            covariance += centered_rank * tie_score_sum
            variance += tie_count * centered_rank * centered_rank
            preceding_count += tie_count
            tie_count = 0.0
            tie_score_sum = 0.0
    return covariance / math.sqrt(variance * program_count) if variance else 0.0


def compute_monotonicity(domain: Domain, sample: ProgramSample, subgoals: Array) -> tuple[Array, Array, Array]:
    """Estimate the monotonicity of `subgoals`, which are packed rows of `domain`, from the programs in `sample`.

    Returns:
        The monotonicity of each subgoal; the distance from each of `sample.parts` to the subgoal with the highest
        monotonicity; and the index of each part's nearest subgoal.
    """
    error_ranks = rankdata(sample.errors)
    scores = (error_ranks - error_ranks.mean()) / (error_ranks.std() or 1)
    part_totals = np.column_stack([np.bincount(sample.part_indices), np.bincount(sample.part_indices, scores)])
    part_count = len(sample.parts)
    index_bits = part_count.bit_length()
    distances = np.empty(part_count)
    sort_keys = np.empty(part_count, np.int64)
    monotonicity = np.full(len(subgoals), -np.inf)
    best_subgoal_distances = distances
    nearest_distances = np.full(part_count, np.inf)
    nearest_subgoals = np.zeros(part_count, int)
    for index, subgoal in enumerate(subgoals):
        _compute_distances(domain, sample.parts, subgoal, distances, sort_keys, index_bits)
        sort_keys.sort()
        monotonicity[index] = _compute_spearman(sort_keys, index_bits, part_totals, sample.count)
        if monotonicity.argmax() == index:
            best_subgoal_distances = distances.copy()
        improved_parts = np.flatnonzero(distances < nearest_distances)
        nearest_distances[improved_parts] = distances[improved_parts]
        nearest_subgoals[improved_parts] = index
    return monotonicity, best_subgoal_distances, nearest_subgoals


def build_special_subgoals(problem: Problem) -> dict[str, Array]:
    """Return the reference subgoals of `problem` by name: its target, and some constant semantics."""
    if problem.boolean:
        constants = [1]
    else:
        constants = [sign * magnitude for magnitude in _CONSTANT_SUBGOAL_MAGNITUDES for sign in (1, -1)]
    case_count = len(problem.y)
    subgoals = {"target": problem.y, "zeros": np.zeros(case_count)}
    return subgoals | {f"{constant:+d}": np.full(case_count, float(constant)) for constant in constants}


def _draw_random_subgoals(engine: Engine, count: int, excluded_rows: list[Array]) -> list[Array]:
    """Return the packed semantics of up to `count` distinct random parts, none of them among `excluded_rows`."""
    candidates = ProgramSample.draw(engine, count + len(excluded_rows), by_part=True).parts
    subgoals = [
        candidate
        for candidate in candidates
        if all(compute_manhattan_distance(engine.domain, candidate, row) != 0 for row in excluded_rows)
    ]
    return subgoals[:count]


def _assign_bins(values: Array) -> Array:
    """Return a bin index for each of `values`, by its rank among the distinct values, so that no bin is empty."""
    distinct_values, ranks = np.unique(values, return_inverse=True)
    return ranks * min(_MAX_BINS, len(distinct_values)) // len(distinct_values)


def _build_histogram(row_bins: Array, column_bins: Array) -> Array:
    """Return the two-dimensional histogram of the index pairs in `row_bins` and `column_bins`."""
    counts = np.zeros((row_bins.max() + 1, column_bins.max() + 1), np.int64)
    np.add.at(counts, (row_bins, column_bins), 1)
    return counts


def analyze_modularity(
    problem: Problem, settings: Settings, seed: int, program_count: int, subgoal_count: int, memory_mb: float
) -> Modularity:
    """Sample programs and subgoals for `problem`, and estimate the monotonicity of each subgoal.

    Args:
        problem: A problem with one output.
        settings: Defines the primitive set.
        seed: The seed for both samples.
        program_count: The maximum number of distinct programs to sample.
        subgoal_count: The maximum number of random subgoals, in addition to the special ones.
        memory_mb: The limit on the engine's cached outputs, in megabytes.
    """
    engine = create_engine(problem, settings, memory_mb)
    engine.workspace.random.state = seed
    domain = engine.domain
    special_subgoals = build_special_subgoals(problem)
    special_rows = [domain.pack_outputs(subgoal) for subgoal in special_subgoals.values()]
    subgoal_rows = special_rows + _draw_random_subgoals(engine, subgoal_count, special_rows)
    sample = ProgramSample.draw(engine, program_count, by_part=False)
    monotonicity, best_distances, nearest_subgoals = compute_monotonicity(domain, sample, np.array(subgoal_rows))

    fitness_bins = _assign_bins(-sample.errors)
    quality_bins = _assign_bins(-best_distances[sample.part_indices])
    nearest_bins = _assign_bins(monotonicity[nearest_subgoals][sample.part_indices])
    nearest_bin_centers = (nearest_bins + 0.5) / (nearest_bins.max() + 1)
    return Modularity(
        subgoals=np.array([domain.unpack_row(row) for row in subgoal_rows], float),
        special=tuple(special_subgoals),
        monotonicity=monotonicity,
        programs=sample.count,
        quality_by_fitness=_build_histogram(fitness_bins, quality_bins),
        nearest_by_fitness=_build_histogram(fitness_bins, nearest_bins),
        mean_nearest=np.bincount(fitness_bins, nearest_bin_centers) / np.bincount(fitness_bins),
    )
