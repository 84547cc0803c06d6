"""Inference of a script's current population and generation, for which DEAP's algorithms provide no hook."""

import copy
import enum
import functools
import operator
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from deap import base, gp

from semdeap.trees.tree import SemanticTree

_MAX_OPERATOR_TREES = 1000  # trees collected from operator calls before the older half is dropped
_MAX_CONTAINER_DEPTH = 3  # levels of nested containers in which an individual's trees are searched
# The library is rebuilt when the population has grown by this factor. A rebuild per tree would take quadratic time.
_REBUILD_GROWTH_FACTOR = 1.25


def find_trees(individual: Any, depth: int = 0) -> list[Any]:
    """Return the trees in `individual`: itself if it is a tree, or else those among its items, values or attributes.

    `depth` is the nesting level of `individual`, which limits the recursion.
    """
    if isinstance(individual, gp.PrimitiveTree):
        return [individual]
    if isinstance(individual, list) and individual and isinstance(individual[0], gp.Primitive | gp.Terminal):
        return [individual]
    if depth == _MAX_CONTAINER_DEPTH:
        return []
    if isinstance(individual, list | tuple):
        members = individual
    elif isinstance(individual, dict):
        members = list(individual.values())
    else:
        members = list(getattr(individual, "__dict__", {}).values())
    return [tree for member in members for tree in find_trees(member, depth + 1)]


class _Source(enum.Enum):
    """The type of call from which the current population was inferred."""

    NONE = enum.auto()
    SELECT = enum.auto()
    CLONE = enum.auto()
    OPERATORS = enum.auto()


class PopulationTracker:
    """Infers the current population from the calls that a script makes to its toolbox.

    In order of preference, the population is:

    1. The trees last passed to `toolbox.select`.
    2. The evaluated trees passed to `toolbox.clone` in this generation, if the script clones trees that `select` has
       not received, as `varOr` does. A new generation starts when an evaluated clone is itself cloned.
    3. The trees most recently passed to operators.

    Every clone gets one of the generation's two tags in `SemanticTree._generation_tag`: the parent tag if it copies a
    selected tree, and the offspring tag otherwise. A tree without a tag belongs to an initial population. The set of
    live tree objects is not used, because runs would then depend on when Python frees them.

    Attributes:
        trees: The population, as far as it is known.
        run_index: Incremented for each population that does not descend from an earlier one.
        generation: The generation number, from 0 in each run.
        version: Incremented whenever the library must be rebuilt. It is 0 until evolution starts.
    """

    def __init__(self) -> None:
        self.trees: list[Any] = []
        self.run_index = 0
        self.generation = 0
        self.version = 0
        self._sessions: list[weakref.ref[Any]] = []
        self._source = _Source.NONE
        self._tree_ids: set[int] = set()  # the `id` of each of `trees`
        self._parent_tag = object()
        self._offspring_tag = object()
        self._tree_count_at_version = 0  # `len(trees)` when `version` last changed
        self._last_select_argument: list[Any] = []
        self._is_in_select = False

    @classmethod
    def for_toolbox(cls, toolbox: base.Toolbox) -> PopulationTracker:
        """Return the tracker of `toolbox`, installing one on the first call.

        Installation wraps the entries `select` and `clone`, and replaces `toolbox.register` so that they are wrapped
        again whenever the script registers them.
        """
        tracker = getattr(getattr(toolbox.register, "func", None), "__self__", None)
        if isinstance(tracker, cls):
            return tracker
        tracker = cls()
        toolbox.register = functools.partial(tracker._register_entry, toolbox)
        for alias in ("select", "clone"):
            entry = getattr(toolbox, alias, None)
            if entry is None:
                continue
            if not isinstance(entry, functools.partial):  # it was assigned as an attribute
                entry = functools.partial(entry)
            toolbox.register(alias, entry.func, *entry.args, **entry.keywords)
        return tracker

    def add_session(self, session: object) -> None:
        """Keep a weak reference to `session`, which uses this tracker."""
        self._sessions = [weakref.ref(live_session) for live_session in (*self.list_sessions(), session)]

    def list_sessions(self) -> list[Any]:
        """Return the live sessions that use this tracker, oldest first."""
        sessions = (reference() for reference in self._sessions)
        return [session for session in sessions if session is not None]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the tracker as an attribute of its newest session, so that an unpickled toolbox has one tracker."""
        sessions = self.list_sessions()
        if sessions:
            return getattr, (sessions[-1], "tracker")
        return PopulationTracker, ()

    def record_variation(self, trees: Sequence[Any]) -> None:
        """Record that an operator is about to modify `trees`."""
        for tree in trees:
            if isinstance(tree, SemanticTree) and tree._generation_tag is None:
                tree._generation_tag = self._parent_tag
        source = self._source
        if source is _Source.NONE or source is _Source.OPERATORS:
            if source is _Source.NONE or len(self.trees) >= _MAX_OPERATOR_TREES:
                self._start_generation(_Source.OPERATORS, self.trees[len(self.trees) // 2 :])
            for tree in trees:
                self._add_tree(SemanticTree(tree))  # a copy, because the operator works in place

    def _register_entry(
        self, toolbox: base.Toolbox, /, alias: str, function: Any, *arguments: Any, **keywords: Any
    ) -> None:
        """Call `Toolbox.register`, with `function` wrapped if `alias` is "select" or "clone"."""
        wrapper = {"select": self._call_select, "clone": self._call_clone}.get(alias)
        if wrapper:
            function = functools.wraps(function, updated=())(functools.partial(wrapper, function))
        type(toolbox).register(toolbox, alias, function, *arguments, **keywords)

    def _start_run(self) -> None:
        """Start a new run. The next `_start_generation` begins its generation 0."""
        self.run_index += 1
        self.generation = -1

    def _start_generation(self, source: _Source, trees: Sequence[Any]) -> None:
        """Start a generation with the population `trees`, which was inferred from `source`."""
        self.trees = list(trees)
        self._tree_ids = set(map(id, trees))
        self._source = source
        self._parent_tag = object()
        self._offspring_tag = object()
        self.generation += 1
        self.version += 1
        self._tree_count_at_version = len(trees)

    def _add_tree(self, tree: Any) -> None:
        """Add `tree` to the population of the current generation."""
        self.trees.append(tree)
        self._tree_ids.add(id(tree))
        if len(self.trees) >= _REBUILD_GROWTH_FACTOR * self._tree_count_at_version:
            self.version += 1
            self._tree_count_at_version = len(self.trees)

    def _call_select(self, select: Callable[..., Any], individuals: Any, *arguments: Any, **keywords: Any) -> Any:
        """Return the result of the script's `select`, and record `individuals` as a new generation."""
        is_nested = self._is_in_select  # `toolbox.decorate` registers a wrapper around this wrapper
        self._is_in_select = True
        try:
            selected = select(individuals, *arguments, **keywords)
        finally:
            self._is_in_select = is_nested
        if is_nested or self._is_incremental_selection(individuals, selected):
            return selected
        trees = find_trees(list(individuals))
        if trees:
            if all(getattr(tree, "_generation_tag", None) is None for tree in trees):
                self._start_run()
            elif self._source is _Source.CLONE:
                self.generation -= 1  # the calls to `clone` have already counted this generation
            self._start_generation(_Source.SELECT, trees)
            self._last_select_argument = list(individuals)
        return selected

    def _is_incremental_selection(self, individuals: Any, selected: Any) -> bool:
        """Return whether `selected` is one mating's parents from the same `individuals` as before, as in `gp.harm`."""
        previous = self._last_select_argument
        if self._source is not _Source.SELECT or len(selected) > 2 or len(individuals) != len(previous):
            return False
        return all(map(operator.is_, individuals, previous, strict=True))

    def _call_clone(self, clone: Callable[..., Any], individual: Any, *arguments: Any, **keywords: Any) -> Any:
        """Return the result of the script's `clone` for `individual`, and record each tree that it copies."""
        if isinstance(individual, SemanticTree):
            if clone is copy.deepcopy and not (arguments or keywords):
                duplicate = individual.__deepcopy__({})  # avoids the dispatch overhead of `copy.deepcopy`
            else:
                duplicate = clone(individual, *arguments, **keywords)
            self._record_clone(individual, duplicate, individual)
            return duplicate
        duplicate = clone(individual, *arguments, **keywords)
        for tree, tree_copy in zip(find_trees(individual), find_trees(duplicate), strict=False):
            if isinstance(tree, SemanticTree):
                self._record_clone(tree, tree_copy, individual)
        return duplicate

    def _record_clone(self, tree: SemanticTree, tree_copy: SemanticTree, individual: Any) -> None:
        """Tag `tree_copy`, the clone of `tree`. `individual` holds `tree` and its fitness."""
        if id(tree) not in self._tree_ids and getattr(getattr(individual, "fitness", None), "valid", False):
            self._track_unknown_tree(tree)
        is_selected = id(tree) in self._tree_ids and self._source is _Source.SELECT
        tree_copy._generation_tag = self._parent_tag if is_selected else self._offspring_tag

    def _track_unknown_tree(self, tree: SemanticTree) -> None:
        """Add `tree`, an evaluated tree from outside the population, and start any generation or run it implies."""
        tag = tree._generation_tag
        if self._source is _Source.SELECT and tag is self._parent_tag and tree in self.trees:
            return  # an unmodified clone of a selected tree is being cloned again
        is_tracking_clones = self._source is _Source.CLONE
        if tag is None and (not is_tracking_clones or self.generation > 0):
            self._start_run()
            self._start_generation(_Source.CLONE, ())
        elif not is_tracking_clones or tag is self._offspring_tag:
            self._start_generation(_Source.CLONE, ())
        if tag is None:
            tree._generation_tag = self._parent_tag
        self._add_tree(tree)
