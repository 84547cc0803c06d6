"""The toolbox entries that give Python code access to the semantics, desired semantics and library of DEAP trees."""

import functools
import math
import numbers
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from deap import base

from semdeap.engine.context import get_hole_type, get_subtree, locate_node, truncate_at_noninvertible
from semdeap.engine.engine import Engine
from semdeap.engine.inversion.backpropagation import compute_desired_semantics
from semdeap.engine.inversion.desired_semantics import (
    BOOLEAN_ROW_COUNT,
    DEFINED_ROW,
    INCONSISTENT_ROW,
    VALUE_ROW,
    compute_unreachable_penalty,
    mask_zero_weight_cases,
)
from semdeap.engine.library.linear_scan import find_nearest_entry
from semdeap.engine.library.matching import UNLIMITED_DEPTH, SubtreeConstraints
from semdeap.engine.node_store import NOTHING, get_outputs
from semdeap.engine.scoring import compute_tree_error, get_effective_target
from semdeap.engine.workspace import Workspace
from semdeap.errors import MAX_QUOTED_LENGTH, InputError
from semdeap.jit.arrays import Array, Floats2
from semdeap.jit.kernel import kernel
from semdeap.objectives.program_error import compute_case_errors
from semdeap.primitives.call_frame import INSIGNIFICANT
from semdeap.semantic_vector import Domain
from semdeap.trees.codec import Codec
from semdeap.trees.tree import SemanticTree

Tree = Sequence[Any]  # DEAP nodes in prefix order


@dataclass(frozen=True)
class DesiredSemantics:
    """The outputs that a subtree must produce on the fitness cases for its program to reach the target.

    Attributes:
        values: The desired output on each case. It is NaN, or False, where either mask is set.
        insignificant: A mask of the cases on which any output reaches the target.
        inconsistent: A mask of the cases on which no output reaches the target.
        type: The subtree's required return type, in a typed primitive set.
    """

    values: Array
    insignificant: Array
    inconsistent: Array
    type: Any = None


def pack_target(domain: Domain, target: Any, name: str = "the target") -> Array:
    """Validate the user-supplied `target`, and return it as a packed row of `domain`. Errors refer to it as `name`."""
    values = np.asarray(target)
    if values.shape != (domain.cases,) or values.dtype.kind not in "biuf":
        raise InputError(f"{name} must have one number for each of the {domain.cases} fitness cases")
    if domain.is_boolean and not np.isin(values, (0, 1)).all():
        raise InputError(f"{name} of a Boolean problem must hold only truth values")
    return domain.pack_outputs(values)


def _pack_desired(domain: Domain, desired: DesiredSemantics) -> Array:
    """Validate `desired`, which a user may have constructed, and return it as packed rows of `domain`."""
    try:
        is_defined = ~np.logical_or(desired.insignificant, desired.inconsistent).astype(bool)
        values = np.where(is_defined, desired.values, 0 if domain.is_boolean else INSIGNIFICANT)
    except (AttributeError, ValueError) as error:
        raise InputError(
            "desired must be a semdeap.DesiredSemantics whose values, insignificant and inconsistent each have "
            f"one element for each of the {domain.cases} fitness cases"
        ) from error
    value_row = pack_target(domain, values, "desired.values")
    if not domain.is_boolean:
        return value_row[np.newaxis]
    rows = np.zeros((BOOLEAN_ROW_COUNT, domain.row_width))
    rows[VALUE_ROW] = value_row
    rows.view(np.int64)[DEFINED_ROW] = domain.pack_outputs(is_defined).view(np.int64) & domain.case_mask
    return rows


def _unpack_desired(domain: Domain, packed_rows: Array, required_type: Any) -> DesiredSemantics:
    """Convert the engine's `packed_rows` to the desired semantics of a subtree of `required_type`."""
    rows = [domain.unpack_row(row) for row in packed_rows]
    if domain.is_boolean:
        is_defined = rows[DEFINED_ROW]
        is_inconsistent = rows[INCONSISTENT_ROW]
        is_insignificant = ~is_defined & ~is_inconsistent
        values = rows[VALUE_ROW] & is_defined
    else:
        is_insignificant = rows[0] == INSIGNIFICANT
        is_inconsistent = np.isnan(rows[0])
        values = np.where(is_insignificant, np.nan, rows[0])
    return DesiredSemantics(values, is_insignificant, is_inconsistent, required_type)


@kernel
def _search_library(workspace: Workspace, desired: Floats2, type_index: int, max_depth: int) -> tuple[int, float]:
    """Return the library node of `type_index` within `max_depth` that is nearest to `desired`, and its distance."""
    domain = workspace.store.domain
    mask_zero_weight_cases(domain, desired[0])
    constraints = SubtreeConstraints(type_index, max_depth, NOTHING)
    match = find_nearest_entry(workspace.library, workspace.store, desired, constraints, math.inf)
    return match.node, match.distance + compute_unreachable_penalty(domain, desired)


def toolbox_entry[Method: Callable[..., Any]](method: Method) -> Method:
    """Decorate a `method` of `ToolboxEntries` that scripts call, so that it runs under the instance's lock.

    The lock is required because an engine is not thread-safe.
    """

    @functools.wraps(method)
    def call_with_lock(entries: ToolboxEntries, /, *arguments: Any, **keywords: Any) -> Any:
        with entries._lock:
            entries._prepare_call()
            return method(entries, *arguments, **keywords)

    del call_with_lock.__wrapped__  # `Toolbox.register` would copy it into the entry, where it cannot be pickled
    return cast(Method, call_with_lock)


class ToolboxEntries:
    """Operations of an engine on DEAP trees. Each method named in `ENTRIES` becomes a toolbox entry."""

    ENTRIES = (
        "semantics",
        "semanticError",
        "caseErrors",
        "desiredSemantics",
        "invertibleNodes",
        "library",
        "searchLibrary",
    )

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.codec = Codec(engine)
        self._lock = threading.RLock()

    def install(self, toolbox: base.Toolbox) -> None:
        """Register every entry in `toolbox` under its method name."""
        for name in self.ENTRIES:
            toolbox.register(name, getattr(self, name))

    @toolbox_entry
    def semantics(self, individual: Tree) -> Array:
        """Return the outputs of `individual` on all fitness cases: NaN where a primitive raised an arithmetic error."""
        return self.engine.get_semantics(self._encode_tree(individual))

    @toolbox_entry
    def semanticError(self, individual: Tree) -> tuple[float]:
        """Return the error of `individual` as a fitness tuple: by default, the sum of absolute errors.

        A NaN output counts as an error of 1e15.
        """
        self._count_evaluation()
        return (self._compute_error(self._encode_tree(individual)),)

    @toolbox_entry
    def caseErrors(self, individual: Tree) -> tuple[float, ...]:
        """Return the error of `individual` on each fitness case, as a fitness tuple for lexicase selection."""
        self._count_evaluation()
        engine = self.engine
        outputs = engine.call_kernel(get_outputs, engine.store, self._encode_tree(individual))
        errors = np.empty(engine.domain.cases)
        compute_case_errors(engine.objective, outputs, engine.objective.active_output, errors)
        return tuple(errors.tolist())

    @toolbox_entry
    def invertibleNodes(self, individual: Tree) -> list[int]:
        """Return the indices of the nodes of `individual` that have desired semantics.

        These are all nodes except the descendants of a primitive that combines values from several cases.
        """
        self.codec.validate(individual)
        symbols = np.frombuffer(self.codec.get_symbols(individual), np.int32)
        symbol_records = self.engine.store.grammar.symbols[["arity", "is_invertible"]][symbols]
        indices = []
        pending = [True]  # a stack: for each unfilled argument, whether all of its ancestors are invertible
        for index, (arity, is_invertible) in enumerate(symbol_records.tolist()):
            has_invertible_path = pending.pop()
            if has_invertible_path:
                indices.append(index)
            pending += [has_invertible_path and bool(is_invertible)] * arity
        return indices

    @toolbox_entry
    def desiredSemantics(self, individual: Tree, index: int, target: Any = None) -> DesiredSemantics:
        """Return the desired semantics of one subtree, computed by semantic backpropagation.

        Args:
            individual: The tree.
            index: The index of the subtree's root in `individual`. A negative index counts from the end.
            target: One value per fitness case. The default is the problem's target.
        """
        engine = self.engine
        root = self._encode_tree(individual)
        node_count = len(individual)
        if not (isinstance(index, int | np.integer) and -node_count <= index < node_count):
            raise InputError(
                f"index must be an integer from 0 to {node_count - 1}, not {repr(index)[:MAX_QUOTED_LENGTH]}"
            )
        engine.link_roles("inverse")
        if target is None:
            target_row = engine.call_kernel(get_effective_target, engine.workspace, root)
        else:
            target_row = pack_target(engine.domain, target)
        rows = engine.call_kernel(self._backpropagate_target, root, int(index) % node_count, target_row)
        required_type = engine.symbol_table.types[get_hole_type(engine.store, engine.workspace.first)]
        return _unpack_desired(engine.domain, rows, required_type)

    def _backpropagate_target(self, root: int, index: int, target_row: Array) -> Array:
        """Return the packed desired semantics of node `index` in the tree at `root`, for `target_row`.

        The path to the node is left in `workspace.first`.
        """
        store = self.engine.store
        workspace = self.engine.workspace
        context = workspace.first
        locate_node(store, context, root, float(index), 1.0, 1.0)  # `index` counts both functions and leaves
        if truncate_at_noninvertible(store, context):
            symbol = store.nodes[get_subtree(context)]["symbol"]
            name = self.engine.symbol_table.nodes[symbol].name
            raise InputError(f"node {index} lies below '{name}', which combines several cases and so has no inverse")
        return compute_desired_semantics(store, context, target_row, workspace.desired, 1)

    @toolbox_entry
    def library(self) -> list[SemanticTree]:
        """Return the subtrees in the library, one per distinct semantics, in order of increasing height."""
        self._refresh_library()
        library = self.engine.workspace.library
        order = library.ranks[: library.entry_count].argsort()
        return [self.codec.decode(node) for node in library.nodes[order]]

    @toolbox_entry
    def searchLibrary(
        self, desired: DesiredSemantics, max_height: float | None = math.inf
    ) -> tuple[SemanticTree | None, float]:
        """Return the library subtree nearest to `desired` with a height up to `max_height`, and its distance.

        The distance is a weighted sum over the cases on which `desired` is defined. The subtree is None if no entry
        has the required type and height.
        """
        engine = self.engine
        symbol_table = engine.symbol_table
        rows = _pack_desired(engine.domain, desired)
        required_type = desired.type or symbol_table.pset.ret
        if required_type not in symbol_table.types:
            raise InputError(f"desired.type is {required_type!r}, which the primitive set does not have")
        max_height = math.inf if max_height is None else max_height
        if not isinstance(max_height, numbers.Real) or math.isnan(max_height):
            raise InputError(f"max_height must be a number or None, not {repr(max_height)[:MAX_QUOTED_LENGTH]}")
        max_depth = int(min(max(max_height + 1, 0), UNLIMITED_DEPTH))
        engine.probe_loss()
        self._refresh_library()
        type_index = symbol_table.types.index(required_type)
        node, distance = engine.call_kernel(_search_library, engine.workspace, rows, type_index, max_depth)
        subtree = None if node == NOTHING else self.codec.decode(node)
        return subtree, distance

    # Subclasses override the methods below.

    def _prepare_call(self) -> None:
        """Run checks before every entry, with the lock held."""

    def _count_evaluation(self) -> None:
        """Count one call of `semanticError` or `caseErrors`."""

    def _refresh_library(self) -> None:
        """Rebuild the library if it is stale. By default, the engine's owner maintains it."""

    def _encode_tree(self, tree: Tree) -> int:
        """Return the root index of `tree`, the first program that an entry encodes."""
        return self.codec.encode(tree)

    def _compute_error(self, root: int) -> float:
        """Return the error of the program at `root`."""
        return self.engine.call_kernel(compute_tree_error, self.engine.workspace, root)
