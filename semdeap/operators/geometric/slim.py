"""INFLATE and DEFLATE, the mutations of SLIM-GSGP (Vanneschi, 2024).

A program is an initial tree followed by a chain of blocks. An additive block has the form `add(program, mul(step, t))`,
and a multiplicative block `mul(program, add(1, mul(step, t)))`. The leading constant of a block is a literal. Only
operators create literals, so this distinguishes a block from the initial tree.
"""

from typing import Annotated, NamedTuple

from semdeap.engine.context import replace_subtree
from semdeap.engine.library.matching import UNLIMITED_DEPTH
from semdeap.engine.node_store import NOTHING, NodeStore, add_function_node, add_literal_node
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Ints
from semdeap.jit.kernel import inline, kernel
from semdeap.numerics.rng import draw_index, uniform
from semdeap.operators.base import Operator
from semdeap.operators.geometric.exact import grow_defined_tree
from semdeap.operators.shared_settings import GROW_KEYS, Rules
from semdeap.settings_schema import Key, get_key_fields

_GROW_DEPTH_OVERRIDE = {"grow.min_depth": 6, "grow.max_depth": 6}  # as in the reference implementation


class InflateOptions(NamedTuple):
    """The options of INFLATE. The defaults are the variant SLIM+SIG2."""

    max_step: Annotated[float, Key("step", "upper bound of each block's random step", 0, 1e15)] = 1.0
    is_multiplicative: Annotated[bool, Key("product", "blocks multiply, as in SLIM*")] = False
    tree_count: Annotated[int, Key("trees", "random trees in a block: SIG1 or SIG2", 1, 2)] = 2
    use_absolute_value: Annotated[bool, Key("absolute", "bound a tree by its absolute value, as in ABS")] = False


@inline
def _divide_by_magnitude(store: NodeStore, numerator: float, tree: int) -> int:
    """Return the tree `numerator / (1 + |tree|)`."""
    symbols = store.grammar.arithmetic
    one = add_literal_node(store, 1.0)
    magnitude = add_function_node(store, symbols.abs, tree, NOTHING)
    denominator = add_function_node(store, symbols.add, one, magnitude)
    return add_function_node(store, symbols.div, add_literal_node(store, numerator), denominator)


@kernel
def _build_perturbation(workspace: Workspace, rules: Rules, options: InflateOptions) -> int:
    """Return a random tree with outputs in [−1, 1], of the variant that `options` specify.

    SIG2, SIG1 and ABS have the node counts of the reference implementation.
    """
    store = workspace.store
    symbols = store.grammar.arithmetic
    tree = grow_defined_tree(workspace, rules)
    if options.use_absolute_value and options.tree_count == 1:  # ABS: 1 − 2 / (1 + |t|)
        one = add_literal_node(store, 1.0)
        return add_function_node(store, symbols.sub, one, _divide_by_magnitude(store, 2.0, tree))
    if options.use_absolute_value:  # 1 / (1 + |t1|) − 1 / (1 + |t2|)
        subtrahend = _divide_by_magnitude(store, 1.0, grow_defined_tree(workspace, rules))
        return add_function_node(store, symbols.sub, _divide_by_magnitude(store, 1.0, tree), subtrahend)
    sigmoid = add_function_node(store, symbols.expit, tree, NOTHING)
    if options.tree_count == 1:  # SIG1: 2·expit(t) − 1
        doubled = add_function_node(store, symbols.mul, add_literal_node(store, 2.0), sigmoid)
        return add_function_node(store, symbols.sub, doubled, add_literal_node(store, 1.0))
    second_tree = grow_defined_tree(workspace, rules)
    return add_function_node(store, symbols.sub_expit, sigmoid, second_tree)  # SIG2: expit(t1) − expit(t2)


@kernel
def apply_inflate(workspace: Workspace, rules: Rules, options: InflateOptions, parents: Ints, children: Ints) -> None:
    """Append a random block to each of `parents`. A Boolean parent is copied.

    The block's step bounds the absolute change of each output, or the relative change if the block is multiplicative.
    """
    store = workspace.store
    symbols = store.grammar.arithmetic
    for index, parent in enumerate(parents):
        if symbols.is_logical:
            children[index] = parent
            continue
        perturbation = _build_perturbation(workspace, rules, options)
        step = add_literal_node(store, options.max_step * uniform(workspace.random))
        term = add_function_node(store, symbols.mul, step, perturbation)
        if options.is_multiplicative:
            factor = add_function_node(store, symbols.add, add_literal_node(store, 1.0), term)
            children[index] = add_function_node(store, symbols.mul, parent, factor)
        else:
            children[index] = add_function_node(store, symbols.add, parent, term)


@inline
def _has_trailing_block(store: NodeStore, node: int) -> bool:
    """Return whether the second argument of `node` is a block that INFLATE appended."""
    symbols = store.grammar.arithmetic
    block = store.children[node, 1]
    node_symbol = store.nodes[node].symbol
    block_symbol = store.nodes[block].symbol
    is_additive = node_symbol == symbols.add and block_symbol == symbols.mul
    is_multiplicative = node_symbol == symbols.mul and block_symbol == symbols.add
    starts_with_literal = store.nodes[store.children[block, 0]].symbol == store.grammar.literal_symbol
    return not symbols.is_logical and (is_additive or is_multiplicative) and starts_with_literal


@kernel
def apply_deflate(workspace: Workspace, rules: Rules, parents: Ints, children: Ints) -> None:
    """Remove one random block from each of `parents`. A parent without blocks is copied."""
    store = workspace.store
    context = workspace.first
    for index, parent in enumerate(parents):
        context.nodes[0] = parent
        block_count = 0
        while _has_trailing_block(store, context.nodes[block_count]):
            context.argument_positions[block_count] = 0
            context.nodes[block_count + 1] = store.children[context.nodes[block_count], 0]
            block_count += 1
        context.hole_depth = draw_index(workspace.random, block_count)
        replacement = context.nodes[context.hole_depth + 1] if block_count > 0 else NOTHING
        children[index] = replace_subtree(store, context, replacement, UNLIMITED_DEPTH)


INFLATE = Operator(
    kernel=apply_inflate,
    parent_count=1,
    summary="SLIM's mutation that appends a random block",
    rule_keys=GROW_KEYS,
    default_options=InflateOptions(),
    rule_overrides=_GROW_DEPTH_OVERRIDE,
    real_only_keys=(*GROW_KEYS, *get_key_fields(InflateOptions)),
)
DEFLATE = Operator(kernel=apply_deflate, parent_count=1, summary="SLIM's mutation that removes a random block")
