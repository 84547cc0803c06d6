import numpy as np
import pytest
from helpers import compute_semantic_distance, search_library_linearly, splice_subtree

from semdeap import DesiredSemantics
from semdeap.numerics.rng import draw_index
from semdeap.operators.geometric.midpoint import compute_midpoint
from semdeap.operators.node_selection import select_homologous_points
from unit.operators.reference import assert_matches_reference


def get_path(context):
    return context.argument_positions[: context.hole_depth].tolist()


@pytest.mark.parametrize(("novel", "neighbours"), [(False, 1), (True, 4)])
def test_lgx_inserts_neighbour_of_midpoint_into_both_parents(fixture, novel, neighbours):
    library = fixture.build_reference_library()
    workspace = fixture.workspace
    contexts = (workspace.first, workspace.second)

    def breed_children(rules, *parents):
        select_homologous_points(workspace, rules, *parents)
        assert get_path(workspace.first) == get_path(workspace.second)
        nodes = [context.nodes[context.hole_depth] for context in contexts]
        midpoint = fixture.engine.domain.unpack_row(compute_midpoint(workspace, *nodes))
        desired = DesiredSemantics(midpoint, np.zeros(len(midpoint), bool), ~np.isfinite(midpoint))
        candidates = library
        if novel:
            for semantics in map(fixture.engine.get_semantics, nodes):
                candidates = [entry for entry in candidates if compute_semantic_distance(entry[1], semantics) != 0]
        for _ in range(1 + draw_index(workspace.random, neighbours)):
            _, replacement = search_library_linearly(candidates, desired)
            candidates = [entry for entry in candidates if entry[0] is not replacement]
        return [
            splice_subtree(tree, fixture.get_hole_index(context), replacement)
            for tree, context in zip(fixture.decode_trees(parents), contexts, strict=True)
        ]

    settings = {"novel": novel, "neighbours": neighbours} if novel else {}
    assert_matches_reference(fixture, "LGX", breed_children, **settings)
