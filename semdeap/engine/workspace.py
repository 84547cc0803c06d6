"""The state and scratch buffers that operator kernels receive."""

import numpy as np

from semdeap.engine.context import Context
from semdeap.engine.inversion.desired_semantics import BOOLEAN_ROW_COUNT, MAX_DESIRED_VALUES
from semdeap.engine.library.subtree_library import SubtreeLibrary
from semdeap.engine.node_store import NodeStore
from semdeap.engine.prefix import MAX_PREFIX_LENGTH, PrefixBuffer
from semdeap.engine.semantic_set import SemanticSet
from semdeap.jit.arrays import Floats, Floats2, Floats3, Ints2, Longs2, allocate_aligned, allocate_ints
from semdeap.jit.struct import Struct
from semdeap.numerics.rng import RandomState
from semdeap.objectives.objective import Objective

_INITIAL_LEVEL_COUNT = 20  # tree levels in `Workspace.desired`; covers the usual depth limits of 15 and 17
_BALANCE_BIT_COUNT = 8  # bits in each signed counter of `Workspace.multi_output_balance`
_TABLE_COLUMN_COUNT = 4  # columns of the node tables of node selection and PTC2
_BIT_PAIR_COUNT = 4  # combinations of a signal's value and the desired value


class DepthBufferFull(MemoryError):
    """A tree has more levels than `Workspace.desired`. The engine enlarges the buffer and calls the kernel again."""


class Workspace(Struct):
    """The engine's state as a kernel receives it, with preallocated scratch buffers.

    No buffer keeps its contents between kernel calls. Those after `desired` are private to the module that is named
    with them. Unless a shape is given, a buffer is one row of `store.domain.row_width` words.

    Attributes:
        store: The nodes of all programs.
        objective: The targets and the loss.
        library: The distinct subtrees of the current population.
        random: The run's random number generator.
        first: The context of a mutation, or of a crossover's first parent.
        second: The context of a crossover's second parent, or the best context of a traversal.
        prefix: One tree in prefix order.
        semantic_set: A hash set of nodes, keyed by their semantics.
        desired: Shape (levels, `MAX_DESIRED_VALUES`, row width). The desired semantics at each level of semantic
            backpropagation.
        queue: `operators.node_selection`: the queue of a breadth-first traversal.
        multi_output_desired: `engine.inversion.multi_output`: the joint desired semantics of a shared node.
        multi_output_balance: The same module: bit-sliced counters, where row n holds bit n of each case's counter.
        multi_output_numerator: The same module: the numerator of each case's least-squares step.
        multi_output_denominator: The same module: the denominator of that step.
        midpoint: `operators.geometric.midpoint`: the midpoint of two semantics.
        lgx_query: `operators.geometric.lgx`: the midpoint as desired semantics.
        lgx_excluded_query: The same module: the semantics of a subtree to exclude from the search.
        gdo_output_desired: `operators.resubstitution.gdo`: the target of one output as desired semantics.
        gdo_case_masks: `operators.resubstitution.pair_search`: four masks that partition the defined cases.
        gdo_case_counts: The same module: the cumulative population count of each mask, by word.
        gdo_wrong_cases: `operators.resubstitution.product_terms`: the wrong cases that the product term covers.
        gdo_correct_cases: The same module: the correct cases that it covers.
        user_query: `operators.user_kernels.checked_calls`: a user's desired semantics, padded to the row width.
    """

    store: NodeStore
    objective: Objective
    library: SubtreeLibrary
    random: RandomState
    first: Context
    second: Context
    prefix: PrefixBuffer
    semantic_set: SemanticSet
    desired: Floats3
    queue: Ints2
    multi_output_desired: Floats2
    multi_output_balance: Floats2
    multi_output_numerator: Floats
    multi_output_denominator: Floats
    midpoint: Floats
    lgx_query: Floats2
    lgx_excluded_query: Floats2
    gdo_output_desired: Floats2
    gdo_case_masks: Longs2
    gdo_case_counts: Longs2
    gdo_wrong_cases: Floats
    gdo_correct_cases: Floats
    user_query: Floats2

    @classmethod
    def create(cls, store: NodeStore, objective: Objective, max_arity: int) -> Workspace:
        """Allocate a workspace for `store`, whose primitives take at most `max_arity` arguments.

        The engine allocates the arrays whose size depends on the store's capacity. Pages that are never written use no
        physical memory, so the buffers of unused operators cost nothing.
        """
        row_width = store.domain.row_width
        desired_shape = (BOOLEAN_ROW_COUNT, row_width)  # one desired value per case, real or Boolean
        table_shape = (MAX_PREFIX_LENGTH + max_arity, _TABLE_COLUMN_COUNT)
        return cls(
            store=store,
            objective=objective,
            library=SubtreeLibrary.create_empty(),
            random=RandomState(),
            first=Context(),
            second=Context(),
            prefix=PrefixBuffer(
                symbols=allocate_ints(MAX_PREFIX_LENGTH),
                constants=np.empty(MAX_PREFIX_LENGTH),
                stack=allocate_ints(2 * MAX_PREFIX_LENGTH),
            ),
            semantic_set=SemanticSet(),
            desired=allocate_aligned((_INITIAL_LEVEL_COUNT, MAX_DESIRED_VALUES, row_width)),
            queue=np.empty(table_shape, np.int32),
            multi_output_desired=allocate_aligned(desired_shape),
            multi_output_balance=allocate_aligned((_BALANCE_BIT_COUNT, row_width)),
            multi_output_numerator=allocate_aligned((row_width,)),
            multi_output_denominator=allocate_aligned((row_width,)),
            midpoint=allocate_aligned((row_width,)),
            lgx_query=allocate_aligned(desired_shape),
            lgx_excluded_query=allocate_aligned(desired_shape),
            gdo_output_desired=allocate_aligned(desired_shape),
            gdo_case_masks=allocate_aligned((_BIT_PAIR_COUNT, row_width), np.int64),
            gdo_case_counts=allocate_aligned((_BIT_PAIR_COUNT, row_width), np.int64),
            gdo_wrong_cases=allocate_aligned((row_width,)),
            gdo_correct_cases=allocate_aligned((row_width,)),
            user_query=allocate_aligned((MAX_DESIRED_VALUES, row_width)),
        )

    def double_desired_levels(self) -> None:
        """Replace `desired` with a buffer of twice as many levels, after `DepthBufferFull`."""
        level_count, *level_shape = self.desired.shape
        self.desired = allocate_aligned((2 * level_count, *level_shape))
