"""The Pareto archive: the best formulas at each level of complexity, from which parents are selected."""

import math

import numpy as np

from semdeap.jit.arrays import Array, Floats, Longs
from semdeap.jit.kernel import inline, kernel
from semdeap.jit.struct import Struct
from semdeap.numerics.rng import RandomState, draw_index, uniform
from semdeap.search.regression.config.evolution import ArchiveConfig
from semdeap.search.regression.expression.nodes import (
    MAX_FORMULA_NODES,
    NODE_DTYPE,
    Formula,
    FormulaTable,
    copy_formula,
    trim_formula,
)

LEVEL_COUNT = 256  # each level covers one nat of complexity
SLOTS_PER_LEVEL = 2
_SLOT_COUNT = LEVEL_COUNT * SLOTS_PER_LEVEL
_EQUAL_LOSS_TOLERANCE = 1e-6  # relative; formulas with closer losses are taken to be algebraically equivalent
_MAX_LOSS = 1e300  # replaces infinity where losses are subtracted


class ParetoArchive(Struct):
    """A table of formulas with `SLOTS_PER_LEVEL` consecutive slots per level, in order of increasing loss.

    Attributes:
        config: Settings of admission and parent selection.
        formulas: The formula in each slot.
        losses: Its loss, or infinity for an empty slot.
        hashes: The hash of its structure.
        description_lengths: Its estimated description length, in nats.
        cumulative_best_loss: For each level, the lowest loss at that level or below.
        front_levels: Scratch buffer of `select_parent`, for the levels on the Pareto front.
    """

    config: ArchiveConfig
    formulas: FormulaTable
    losses: Floats
    hashes: Longs
    description_lengths: Floats
    cumulative_best_loss: Floats
    front_levels: Longs

    @classmethod
    def create(cls, config: ArchiveConfig) -> ParetoArchive:
        """Return an empty archive."""
        return cls(
            config=config.to_struct(),
            formulas=np.zeros((_SLOT_COUNT, MAX_FORMULA_NODES), NODE_DTYPE),
            losses=np.full(_SLOT_COUNT, np.inf),
            hashes=np.zeros(_SLOT_COUNT, np.int64),
            description_lengths=np.full(_SLOT_COUNT, np.inf),
            cumulative_best_loss=np.full(LEVEL_COUNT, np.inf),
            front_levels=np.zeros(LEVEL_COUNT, np.int64),
        )

    @property
    def best_loss(self) -> float:
        """The lowest loss of any formula, or infinity if the archive is empty."""
        return float(self.cumulative_best_loss[-1])

    def get_pareto_front(self) -> list[Array]:
        """Return the nondominated formulas and those within `config.front_margin` of the best, the best first."""
        lengths = self.description_lengths
        loss_changes = np.diff(self.cumulative_best_loss.clip(max=_MAX_LOSS), prepend=_MAX_LOSS)
        front_slots = SLOTS_PER_LEVEL * np.flatnonzero(loss_changes < 0)
        slots = np.union1d(front_slots, np.flatnonzero(lengths < lengths.min() + self.config.front_margin))
        return [trim_formula(self.formulas[slot]) for slot in slots[lengths[slots].argsort(kind="stable")]]


@inline
def _get_level(complexity: float) -> int:
    return max(0, min(int(complexity), LEVEL_COUNT - 1))


@inline
def get_admission_threshold(archive: ParetoArchive, complexity: float) -> float:
    """Return the loss below which a formula of this `complexity`, in nats, enters `archive`.

    It is the smaller of the worst loss on that level and `config.loss_slack` times the best loss up to that level.
    """
    level = _get_level(complexity)
    last_slot = SLOTS_PER_LEVEL * (level + 1) - 1
    return min(archive.config.loss_slack * archive.cumulative_best_loss[level], archive.losses[last_slot])


@inline
def _write_slot(
    archive: ParetoArchive, slot: int, formula: Formula, loss: float, formula_hash: int, description_length: float
) -> None:
    copy_formula(formula, archive.formulas[slot])
    archive.losses[slot] = loss
    archive.hashes[slot] = formula_hash
    archive.description_lengths[slot] = description_length


@kernel
def insert_formula(
    archive: ParetoArchive,
    formula: Formula,
    complexity: float,
    loss: float,
    formula_hash: int,
    description_length: float,
) -> None:
    """Insert `formula` at the level of `complexity`, if `loss` is below the admission threshold.

    A duplicate is a formula with the same hash or an equal loss. One at the same level or below prevents the insertion,
    unless its loss is higher. The new formula replaces a duplicate on its level, and otherwise the level's worst.
    """
    if not loss < get_admission_threshold(archive, complexity) or formula[0].subtree_size > MAX_FORMULA_NODES:
        return
    losses = archive.losses
    level = _get_level(complexity)
    first_slot = SLOTS_PER_LEVEL * level
    slot = first_slot + SLOTS_PER_LEVEL - 1
    for other in range(first_slot + SLOTS_PER_LEVEL):
        has_same_hash = archive.hashes[other] == formula_hash and losses[other] < math.inf
        if has_same_hash or abs(losses[other] - loss) <= _EQUAL_LOSS_TOLERANCE * loss:
            if losses[other] <= loss * (1 + _EQUAL_LOSS_TOLERANCE):
                return
            if other >= first_slot:
                slot = other
    while slot > first_slot and losses[slot - 1] > loss:
        moved = slot - 1
        moved_length = archive.description_lengths[moved]
        _write_slot(archive, slot, archive.formulas[moved], losses[moved], archive.hashes[moved], moved_length)
        slot = moved
    _write_slot(archive, slot, formula, loss, formula_hash, description_length)
    for higher_level in range(level, LEVEL_COUNT):
        archive.cumulative_best_loss[higher_level] = min(archive.cumulative_best_loss[higher_level], loss)


@kernel
def find_best_level(archive: ParetoArchive) -> int:
    """Return the level of the formula with the minimum description length."""
    best_slot = 0
    for slot in range(_SLOT_COUNT):
        if archive.description_lengths[slot] < archive.description_lengths[best_slot]:
            best_slot = slot
    return best_slot // SLOTS_PER_LEVEL


@inline
def _list_front_levels(archive: ParetoArchive, max_level: int) -> int:
    """Fill `archive.front_levels` with the nondominated levels up to `max_level`, and return their number."""
    count = 0
    best_loss = math.inf
    for level in range(min(max_level + 1, LEVEL_COUNT)):
        if archive.losses[SLOTS_PER_LEVEL * level] < best_loss:
            best_loss = archive.losses[SLOTS_PER_LEVEL * level]
            archive.front_levels[count] = level
            count += 1
    return count


@kernel
def select_parent(archive: ParetoArchive, random: RandomState, max_level: int) -> int:
    """Draw the slot of a formula on the Pareto front up to `max_level`, or of a dominated formula near it."""
    config = archive.config
    front_size = _list_front_levels(archive, max_level)
    if front_size == 0:
        return SLOTS_PER_LEVEL * find_best_level(archive)
    if uniform(random) < config.tournament_probability:
        position = max(draw_index(random, front_size), draw_index(random, front_size))
    else:
        position = draw_index(random, front_size)
    front_slot = SLOTS_PER_LEVEL * archive.front_levels[position]
    if uniform(random) < config.neighbor_probability:
        for _ in range(config.neighbor_draws):
            slot = front_slot + draw_index(random, config.neighbor_levels * SLOTS_PER_LEVEL)
            if slot >= _SLOT_COUNT:
                continue
            if archive.losses[slot] < config.loss_slack * archive.cumulative_best_loss[slot // SLOTS_PER_LEVEL]:
                return slot
    return front_slot
