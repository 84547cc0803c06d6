"""`Engine`: the Python interface to one problem's node store, objective and subtree library."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from semdeap.engine.library.sketch import sketch_entries
from semdeap.engine.node_store import NodeStore, NodeStoreFull, get_outputs
from semdeap.engine.parallel import CaseThreadPool, should_use_threads
from semdeap.engine.program_codec import ProgramCodec, insert_dag
from semdeap.engine.store_allocator import StoreAllocator
from semdeap.engine.symbols.symbol_binding import bind_role, bind_symbols
from semdeap.engine.symbols.symbol_table import SymbolTable
from semdeap.engine.workspace import DepthBufferFull, Workspace
from semdeap.errors import InputError
from semdeap.jit.arrays import Array, allocate_aligned, allocate_ints
from semdeap.objectives.objective import Objective, ObjectiveConfig
from semdeap.primitives.call_frame import CallFrame
from semdeap.primitives.callbacks import CallbackRegistry
from semdeap.programs.program import Program
from semdeap.semantic_vector import Domain

DEFAULT_MEMORY_MB = 1024  # limit on the cache of outputs


class Engine:
    """Stores and evaluates the programs of one problem, and calls kernels on them.

    Args:
        symbol_table: The primitive set.
        inputs: The fitness cases, of shape (case count, input count).
        y: The target, of shape (case count,) or (case count, output count).
        objective_config: The loss, scaling and case weights. The default is the Manhattan distance.
        memory_mb: The limit on cached outputs, in megabytes. Evicted outputs are recomputed, with the same results.
        thread_count: The maximum number of threads, which does not affect results either.

    Attributes:
        thread_count: The number of threads in use. It exceeds 1 only for a large real table with compiled primitives.
        domain: The layout of a semantics.
        objective: The targets and the loss.
        store: The nodes of all programs.
        workspace: The engine's state as kernels receive it.
    """

    def __init__(
        self,
        symbol_table: SymbolTable,
        inputs: Array,
        y: Array,
        objective_config: ObjectiveConfig | None = None,
        memory_mb: float = DEFAULT_MEMORY_MB,
        thread_count: int = 1,
    ) -> None:
        self.symbol_table = symbol_table
        self.objective_config = objective_config or ObjectiveConfig()
        self._inputs = inputs
        self._y = y.copy()
        self._memory_mb = memory_mb
        self._linked_roles: set[str] = set()
        self._is_loss_probed = False
        self._codec = ProgramCodec(symbol_table)

        case_count = len(y)
        uses_threads = thread_count > 1 and should_use_threads(symbol_table, case_count)
        self.thread_count = thread_count if uses_threads else 1
        self.domain = Domain.create(
            case_count,
            symbol_table.is_boolean,
            min_padding=int(symbol_table.needs_array_evaluation),  # for the format tag of `ArrayEvaluator`
            slice_count=self.thread_count,
        )
        frame = CallFrame(
            argument_rows=np.zeros(symbol_table.max_arity, np.int32),
            inversion_buffer=allocate_aligned((2, self.domain.row_width)),
        )
        self._callbacks = CallbackRegistry(frame, self.domain)
        self.objective = Objective.create(self.domain, self._y, self.objective_config, self._callbacks)
        self._update_domain_weights()

        self.store = NodeStore(domain=self.domain, frame=frame)
        self.store.grammar = bind_symbols(symbol_table, self.store, self._callbacks)
        self._thread_pool = CaseThreadPool(self.store, self.thread_count) if uses_threads else None
        self.workspace = Workspace.create(self.store, self.objective, symbol_table.max_arity)
        constant_outputs = [np.full(case_count, value, float) for value in symbol_table.constant_values]
        self._allocator = StoreAllocator(self.store, [*inputs.T, *constant_outputs], memory_mb)
        self._resize_buffers(self._allocator.initial_capacity)

    # Calling kernels

    def call_kernel[Result](self, kernel: Callable[..., Result], *arguments: Any) -> Result:
        """Return `kernel(*arguments)`, enlarging the store or the depth buffer if it overflows.

        After an overflow the call is repeated from the same random state, so `kernel` must not modify its inputs. An
        exception from a Python primitive or loss is raised here, once the kernel has returned.
        """
        random = self.workspace.random
        initial_state = random.state
        while True:
            try:
                return kernel(*arguments)
            except NodeStoreFull:
                random.state = initial_state
                if self.store.node_count < len(self.store.nodes):  # nodes remain, so every row was pinned
                    self._allocator.double_row_limit()
                self._resize_buffers(2 * len(self.store.nodes))
            except DepthBufferFull:
                random.state = initial_state
                self.workspace.double_desired_levels()
            finally:
                if self._callbacks.exceptions:
                    self._allocator.invalidate_outputs()
                    raise self._callbacks.exceptions.pop()

    def try_call_parallel(
        self, kernel: Callable[..., Any], calls: Sequence[tuple[Any, ...]], input_nodes: Array
    ) -> bool:
        """Call `kernel` concurrently with each argument tuple in `calls`. It may read only `input_nodes`.

        Returns:
            False, without calling `kernel`, if there is only one thread or the cache cannot hold all those outputs.
        """
        return self._thread_pool is not None and self._thread_pool.try_call_parallel(kernel, calls, input_nodes)

    def call_kernel_batch(
        self, kernel: Callable[..., Any], calls: Sequence[tuple[Any, ...]], input_nodes: Array
    ) -> None:
        """Call `kernel` with each argument tuple in `calls`: by `try_call_parallel`, or else sequentially."""
        if not self.try_call_parallel(kernel, calls, input_nodes):
            for arguments in calls:
                self.call_kernel(kernel, *arguments)

    # Preparing for semantic operators

    def link_roles(self, *roles: str) -> None:
        """Compile and bind the primitives' functions for `roles`: "inverse", "other_inverse" or "slope".

        Operators that need a role also need the effective target, so this calls `probe_loss` too.
        """
        if roles:
            self.probe_loss()
        for role in set(roles) - self._linked_roles:
            bind_role(self.symbol_table, self.store.grammar, self._callbacks, role)
            self._linked_roles.add(role)

    def probe_loss(self) -> None:
        """Detect, on the first call, whether a user-defined loss is scale invariant or weights its cases."""
        user_loss = self.objective_config.loss.function
        if user_loss and not (self._is_loss_probed or self.domain.is_boolean or self.objective_config.scaling):
            self.objective.adapt_to_user_loss(user_loss, self._y)
            self._update_domain_weights()
        self._is_loss_probed = True

    def _update_domain_weights(self) -> None:
        """Copy the objective's case weights to the domain, so that searches and comparisons skip cases of weight 0.

        Weights probed from a user-defined loss apply only to searches. They are estimates that arrive during a run, and
        must not change which semantics are equal.
        """
        objective = self.objective
        if objective.is_weighted or len(self.domain.case_weights):
            self.domain.case_weights = objective.case_weights if objective.is_weighted else np.empty(0)
            if not objective.user_loss_address:
                self.domain.include_cases(objective.case_weights > 0)

    def build_library(self, programs: Array, min_entry_count: int = 0, *, by_size: bool = False) -> None:
        """Fill the library with the semantically distinct subtrees of `programs`.

        Args:
            programs: The roots.
            min_entry_count: If positive, entries that rank below this many others may be omitted.
            by_size: Whether subtrees rank by size instead of depth.
        """
        library = self.workspace.library
        sketch = library.sketch
        if not sketch.is_fitted:
            cases = slice(1 if self.domain.is_boolean else None)  # a Boolean sketch uses no groups of cases
            sketch.fit_to_data(self._inputs[cases], self._y[cases])
        self.call_kernel(library.collect_entries, self.store, programs, min_entry_count, by_size)
        nodes = library.nodes[: library.entry_count]
        calls = [(sketch, self.store, nodes, self.thread_count, index) for index in range(self.thread_count)]
        self.call_kernel_batch(sketch_entries, calls, nodes)

    # Managing memory

    def _resize_buffers(self, capacity: int) -> None:
        """Reallocate the store, and the workspace's buffers whose size depends on it, for `capacity` nodes."""
        self._allocator.resize_store(capacity)
        self._callbacks.refresh_row_view()
        self.workspace.first.allocate_path(capacity)
        self.workspace.second.allocate_path(capacity)
        self.workspace.prefix.allocate_node_table(capacity)
        self.workspace.semantic_set.allocate_members(capacity)

    def _invalidate_node_references(self) -> None:
        """Empty the library and the hash-consing table, after nodes were freed or renumbered."""
        self.workspace.prefix.indexed_node_count = 0
        self.workspace.library.entry_count = 0

    def reserve_nodes(self, count: int) -> None:
        """Enlarge the store, if necessary, so that it has capacity for `count` more nodes."""
        required_capacity = self.store.node_count + count
        if required_capacity > len(self.store.nodes):
            self._resize_buffers(2 * required_capacity)

    def should_collect_garbage(self) -> bool:
        """Return whether enough nodes were added since the last collection to repay another."""
        return self._allocator.should_collect_garbage()

    def collect_garbage(self, roots: Array) -> None:
        """Free the nodes that are unreachable from `roots`, renumber `roots` in place, and empty the library."""
        self._allocator.collect_garbage(roots)
        self._invalidate_node_references()

    def clear_programs(self) -> None:
        """Free all programs, and empty the library."""
        self._allocator.clear_store()
        self._invalidate_node_references()

    # Sampling the cases

    def create_sample_engine(self, fraction: float) -> Engine:
        """Return an engine for `fraction` of the included cases, to fill by `load_cases`; or `self`, if that is all."""
        included_cases = self.domain.list_included_cases()
        sample_size = max(1, round(fraction * len(included_cases)))
        if sample_size == len(included_cases):
            return self
        if self.symbol_table.needs_array_evaluation:
            raise InputError(
                f"a sample of the cases (fraction {fraction:g}) cannot be used with primitives that need all of them "
                "at once"
            )
        labels = self.objective_config.labels
        if labels is None:
            labels = np.unique(self._y)  # a sample may lack some labels
        config = self.objective_config._replace(weights=None, labels=labels)
        cases = included_cases[:sample_size]
        return Engine(
            self.symbol_table, self._inputs[cases], self._y[cases], config, self._memory_mb, self.thread_count
        )

    def load_cases(self, source: Engine, cases: Array) -> None:
        """Replace this engine's fitness cases with equally many `cases` of `source`.

        Programs are kept and evaluated again on demand. The library is emptied.
        """
        rows = [*self._allocator.terminal_rows, *self.objective.targets]
        source_rows = [*source._allocator.terminal_rows, *source.objective.targets]
        for row, source_row in zip(rows, source_rows, strict=True):
            values = source.domain.unpack_row(source_row) if self.domain.is_boolean else source_row
            row[:] = self.domain.pack_outputs(values[cases])
        self._y[:] = source._y[cases]

        weights = source.objective.case_weights[cases]
        self.objective.is_weighted = source.objective.is_weighted
        self.objective.case_weights[:] = weights / (weights.mean() or 1.0)
        self._update_domain_weights()

        self.store.nodes["fingerprint"][: self._allocator.permanent_node_count] = math.nan
        self._allocator.invalidate_outputs()
        self.workspace.library.entry_count = 0

    # Importing and exporting programs

    def get_semantics(self, node: int) -> Array:
        """Return a copy of the outputs of `node`, of shape (case count,)."""
        return self.domain.unpack_row(self.call_kernel(get_outputs, self.store, node))

    def export_program(self, *roots: int) -> Program:
        """Return the `Program` whose outputs are the nodes `roots`."""
        return self._codec.decode_nodes(self.store, roots)

    def load_program(self, program: Program) -> Array:
        """Add `program`, which must use this engine's primitives, and return the root of each output."""
        encoded = self._codec.encode_program(program)
        step_count = len(program.steps)
        self.reserve_nodes(step_count)
        step_nodes = allocate_ints(step_count + 1)  # steps are numbered from 1
        self.call_kernel(insert_dag, self.store, *encoded, step_nodes)
        return step_nodes[1:][list(program.outputs)]
