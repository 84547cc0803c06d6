"""Any argument that a user's kernel passes to `semdeap.kernels` gives a valid result or an `InputError`."""

import math
import operator
import random

import numpy as np
import pytest
from deap import base, gp
from helpers import create_arithmetic_pset, evaluate_with_deap

import semdeap
from semdeap import InputError, SemanticTree, kernels
from semdeap.engine.node_store import NOTHING
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Floats, Ints
from semdeap.operators.shared_settings import Rules

X = np.linspace(-2, 2, 9)
BITS = (np.arange(128)[:70, np.newaxis] >> np.arange(7)) & 1  # two words, the second partly filled


def create_real_problem():
    return create_arithmetic_pset((math.sin, 1)), X[:, np.newaxis], X**3, "add(x, mul(x, x))"


def create_boolean_problem():
    pset = gp.PrimitiveSet("MAIN", 7)
    for function in (operator.and_, operator.or_, operator.xor):
        pset.addPrimitive(function, 2)
    return pset, BITS, BITS[:, 0] ^ BITS[:, 6], "and_(ARG0, or_(ARG1, ARG6))"


def create_typed_problem():
    pset = gp.PrimitiveSetTyped("MAIN", [float], float)
    pset.addPrimitive(operator.mul, [float, float], float)
    pset.addPrimitive(operator.lt, [float, float], bool)
    pset.addPrimitive(lambda test, a, b: a if test else b, [bool, float, float], float, "choose")
    pset.addTerminal(True, bool)
    return pset, X[:, np.newaxis], np.abs(X), "choose(lt(ARG0, ARG0), ARG0, ARG0)"


def create_cumulative_problem():
    return create_arithmetic_pset((np.cumsum, 1)), X[:, np.newaxis], X**3, "cumsum(x)"


def register_kernel(kernel, create_problem=create_real_problem, **options):
    """Return a toolbox with `kernel` as `mutUSER`, and a tree for it."""
    pset, inputs, target, text = create_problem()
    toolbox = base.Toolbox()
    semdeap.register(toolbox, pset, inputs, target, operators={"USER": kernel}, **options)
    random.seed(0)
    return toolbox, SemanticTree.from_string(text, pset)


CALLS = (
    *("pick", "pick_pair", "replace", "combine", "outputs", "both_outputs", "error_of", "target_for"),
    *("subtree", "hole_type", "stop_at_opaque", "desired_semantics", "search_library"),
    *("grow", "below", "literal", "symbol", "subtract", "target_length", "most_values", "levels", "desired_rows"),
    *("desired_columns", "target_value", "nodes", "row", "parents", "child", "result"),
)


def call_with_value(
    space: Workspace, rules: Rules, parents: Ints, children: Ints, call: int = 0, value: int = 0, has_hole: bool = True
) -> int:
    """Make the call `CALLS[call]` with `value` as an argument. One kernel serves all cases, to be compiled once."""
    store = space.store
    context = space.first
    parent = parents[0]
    if has_hole:
        kernels.pick(space, rules, parent, context)
    target = kernels.target_for(space, parent)
    if call == 0:
        kernels.pick(space, rules, value, context)
    elif call == 1:
        kernels.pick_pair(space, rules, parent, value)
    elif call == 2:
        children[0] = kernels.replace(store, context, value, rules.max_depth)
    elif call == 3:
        part = kernels.combine(store, store.grammar.arithmetic.mul, value, kernels.subtree(context))
        children[0] = kernels.replace(store, context, part, rules.max_depth)
    elif call == 4:
        kernels.outputs(store, value)
    elif call == 5:
        kernels.both_outputs(store, parent, value)
    elif call == 6:
        kernels.error_of(space, value)
    elif call == 7:
        kernels.target_for(space, value)
    elif call == 8:
        children[0] = kernels.subtree(context)
    elif call == 9:
        kernels.hole_type(store, context)
    elif call == 10:
        kernels.stop_at_opaque(store, context)
    elif call == 11:
        kernels.desired_semantics(store, context, target, space.desired, 1)
    elif call == 12:
        kernels.search_library(space, rules, context, space.desired[0][:1], math.inf)
    elif call == 13:
        kernels.grow(space, rules, value)
    elif call == 14:
        kernels.below(space.random, value)
    elif call == 15:
        children[0] = kernels.literal(store, value)
    elif call == 16:
        children[0] = kernels.combine(store, value, parent, parent)
    elif call == 17:
        children[0] = kernels.combine(store, store.grammar.arithmetic.sub, parent, parent)
    elif call == 18:
        kernels.desired_semantics(store, context, np.zeros(abs(value)), space.desired, 1)
    elif call == 19:
        kernels.desired_semantics(store, context, target, space.desired, value)
    elif call == 20:
        kernels.desired_semantics(store, context, target, space.desired[:value], 1)
    elif call in (21, 22):
        shape = (abs(value), len(target)) if call == 21 else (1, abs(value))
        kernels.search_library(space, rules, context, np.zeros(shape), math.inf)
    elif call == 23:
        target[0] = value
        kernels.desired_semantics(store, context, target, space.desired, 1)
    elif call == 24:
        return min(abs(store.nodes[value].depth), 1)
    elif call == 25:
        target[value] = 0.0
    elif call == 26:
        children[0] = parents[value]
    elif call == 27:
        children[0] = value
    else:
        return value
    return 0


CALL_WITH_LIBRARY = kernels.operator(library=True)(call_with_value)
CALL_WITHOUT_LIBRARY = kernels.operator()(call_with_value)


def run_call(name, create_problem=create_real_problem, kernel=CALL_WITH_LIBRARY, **keywords):
    toolbox, tree = register_kernel(kernel, create_problem)
    return toolbox.mutUSER(tree, call=CALLS.index(name), **keywords)[0]


@pytest.mark.parametrize("name", ["search_library", "desired_semantics"])
def test_library_call_without_library_flag_names_the_flag(name):
    with pytest.raises(InputError, match=rf"call_with_value: {name} needs .*library=True"):
        run_call(name, kernel=CALL_WITHOUT_LIBRARY)


@pytest.mark.parametrize("value", [-1, 1000])
@pytest.mark.parametrize("name", CALLS[:8])
def test_invalid_node_index_is_rejected(name, value):
    with pytest.raises(InputError, match=f"= {value} is not a program; expected a node index from 1 to 3"):
        run_call(name, value=value)


@pytest.mark.parametrize("name", ["replace", *CALLS[8:13]])
def test_context_without_hole_is_rejected(name):
    toolbox, tree = register_kernel(CALL_WITH_LIBRARY)
    toolbox.mutM(SemanticTree(tree))  # leaves a stale hole in the context
    with pytest.raises(InputError, match=f"{name}: the context has no hole"):
        toolbox.mutUSER(tree, call=CALLS.index(name), has_hole=False)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("error_of", NOTHING, "program = 0 is not a program"),
        ("grow", 1, "type = 1; expected 0 to 0"),
        ("below", 0, "n = 0"),
        ("symbol", 0, "symbol = 0 is not a function"),
        ("symbol", 5, "symbol = 5 has the arity 1"),
        ("target_length", 8, "target has 8 values; expected 9"),
        ("most_values", 9, "is 9; expected 1 to 8"),
        ("levels", 1, "must be space.desired"),
        ("desired_rows", 0, r"shape \(0, 9\)"),
        ("desired_columns", 3, r"shape \(1, 3\)"),
        ("nodes", 10**9, "index is out of bounds"),
        ("row", 9, "index is out of bounds"),
        ("parents", 1, "index is out of bounds"),
        ("child", NOTHING, r"children\[0\] = 0; expected a node index from 1 to 3"),
        ("result", -1, "returned -1"),
    ],
)
def test_invalid_argument_is_named(name, value, message):
    with pytest.raises(InputError, match=message):
        run_call(name, value=value)


@pytest.mark.parametrize("name", ["subtract", "literal", "target_value"])
def test_real_arithmetic_on_boolean_problem_is_rejected(name):
    with pytest.raises(InputError, match="the problem is Boolean"):
        run_call(name, create_boolean_problem, value=2)


def test_hole_below_opaque_primitive_is_rejected():
    with pytest.raises(InputError, match="call stop_at_opaque"):
        run_call("desired_semantics", create_cumulative_problem, terminals=1)


def test_child_of_wrong_type_is_rejected():
    toolbox, tree = register_kernel(CALL_WITH_LIBRARY, create_typed_problem)
    with pytest.raises(InputError, match="expected the primitive set's return type"):
        toolbox.mutUSER(tree, call=CALLS.index("child"), value=2)  # the terminal True


@pytest.mark.parametrize(("create_problem", "value"), [(create_real_problem, NOTHING), (create_typed_problem, 2)])
def test_combine_of_nothing_or_of_wrong_type_keeps_parent(create_problem, value):
    assert str(run_call("combine", create_problem, value=value, root=1, terminals=0)) == create_problem()[3]


@pytest.mark.parametrize("create_problem", [create_real_problem, create_boolean_problem, create_typed_problem])
def test_random_arguments_give_valid_child_or_input_error(create_problem):
    problem = create_problem()
    pset, inputs, _, _ = problem
    toolbox, parent = register_kernel(CALL_WITH_LIBRARY, lambda: problem)
    error = toolbox.semanticError(parent)
    changed_count = 0
    for _ in range(1500):
        value = random.choice([random.randint(-2, 12), random.randint(-100, 100), len(inputs), 10**5])
        keywords = {"call": random.randrange(len(CALLS)), "value": value, "has_hole": random.random() < 0.9}
        try:
            (child,) = toolbox.mutUSER(SemanticTree(parent), **keywords)
        except InputError as raised:
            assert "operator call_with_value" in str(raised)
            continue
        if child != parent:
            changed_count += 1
            np.testing.assert_array_equal(toolbox.semantics(child), evaluate_with_deap(child, pset, inputs.tolist()))
    assert changed_count > 20
    assert sum(toolbox.caseErrors(parent)) == pytest.approx(error[0])


@kernels.kernel
def sum_residuals(outputs: Floats, target: Floats) -> float:
    """Overwrite both arguments, as in-place NumPy code would."""
    for case in range(len(outputs)):
        outputs[case] = abs(outputs[case] - target[case])
        target[case] = 0.0
    return outputs.sum()


@kernels.operator(library=True)
def verify_then_rdo(space: Workspace, rules: Rules, parents: Ints, children: Ints) -> None:
    store = space.store
    context = space.first
    for i, parent in enumerate(parents):
        error = sum_residuals(kernels.outputs(store, parent), kernels.target_for(space, parent))
        if abs(error - kernels.error_of(space, parent)) > 1e-9 * error:
            raise AssertionError("the outputs and the target do not give the program's error")
        kernels.pick(space, rules, parent, context)
        desired = kernels.desired_semantics(store, context, kernels.target_for(space, parent), space.desired, 1)
        kernels.desired_semantics(store, context, kernels.outputs(store, 1), space.desired, 1)
        part, _ = kernels.search_library(space, rules, context, desired, math.inf)
        children[i] = kernels.replace(store, context, part, rules.max_depth)


@pytest.mark.parametrize("create_problem", [create_real_problem, create_boolean_problem])
def test_user_rdo_equals_built_in_rdo_despite_array_writes(create_problem):
    toolbox, _ = register_kernel(verify_then_rdo, create_problem)
    trees = toolbox.initSemantic(SemanticTree, 30, 1, 3)
    toolbox.setLibrary(trees)
    children = []
    for mutate in (toolbox.mutRDO, toolbox.mutUSER):
        random.seed(1)
        children.append([mutate(SemanticTree(tree))[0] for tree in trees])
    assert children[0] == children[1] != trees


def test_toolbox_call_from_fitness_inside_kernel_is_rejected():
    def compute_error(outputs, y):
        return np.abs(outputs - toolbox.semantics(tree)).sum()

    toolbox, tree = register_kernel(CALL_WITH_LIBRARY, fitness=compute_error)
    with pytest.raises(InputError, match="while an operator was running"):
        toolbox.mutUSER(tree, call=CALLS.index("error_of"), value=1)
    assert toolbox.semanticError(tree) == (0,)


@kernels.kernel
def compute_factorial(n: int) -> int:
    return n * compute_factorial(n - 1) if n else 1


@kernels.kernel
def double_unannotated(value) -> float:
    return 2.0 * value


@pytest.mark.parametrize(
    ("kernel", "message"), [(compute_factorial, "is recursive"), (double_unannotated, "annotate the parameter 'value'")]
)
def test_kernel_that_cannot_be_compiled_raises_input_error(kernel, message):
    with pytest.raises(InputError, match=message):
        kernel(3)
