import numpy as np
from helpers import EngineFixture, search_library_linearly, splice_subtree

from semdeap import SemanticTree
from semdeap.engine.inversion.backpropagation import compute_desired_semantics
from semdeap.operators.geometric.midpoint import compute_midpoint
from semdeap.operators.node_selection import select_node
from unit.operators.reference import assert_matches_reference


def test_agx_equals_rdo_towards_midpoint(fixture):
    library = fixture.build_reference_library()
    workspace = fixture.workspace

    def breed_children(rules, *parents):
        midpoint = fixture.engine.domain.unpack_row(compute_midpoint(workspace, *parents))
        for parent, tree in zip(parents, fixture.decode_trees(parents), strict=True):
            select_node(workspace, rules, parent, workspace.first)
            index = fixture.get_hole_index(workspace.first)
            _, replacement = search_library_linearly(library, fixture.desiredSemantics(tree, index, midpoint))
            yield splice_subtree(tree, index, replacement)

    assert_matches_reference(fixture, "AGX", breed_children, values=1)


def test_backpropagation_follows_both_branches_of_sin_and_log():
    fixture = EngineFixture("F05")
    engine = fixture.engine
    workspace = fixture.workspace
    tree = SemanticTree.from_string("sin(log(ARG0))", fixture.pset)
    fixture.desiredSemantics(tree, 2)  # sets `workspace.first` to the leaf
    engine.link_roles("other_inverse")
    rows = compute_desired_semantics(
        engine.store, workspace.first, engine.objective.active_target, workspace.desired, 4
    )
    angles = np.arcsin(fixture.target) - [[0], [2 * np.pi]]
    expected = [*np.exp(angles), *-np.exp(angles)]
    np.testing.assert_allclose(np.sort(rows[:, : len(fixture.cases)], axis=0), np.sort(expected, axis=0))
