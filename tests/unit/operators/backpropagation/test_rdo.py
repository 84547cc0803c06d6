import pytest
from helpers import search_library_linearly, splice_subtree

from semdeap.operators.node_selection import select_node
from unit.operators.reference import assert_matches_reference


@pytest.mark.parametrize("library_fit", [False, True])
def test_rdo_matches_algorithm_6_2(fixture, library_fit):
    library = fixture.build_reference_library()
    context = fixture.workspace.first

    def breed_children(rules, parent):
        select_node(fixture.workspace, rules, parent, context)
        (tree,) = fixture.decode_trees([parent])
        index = fixture.get_hole_index(context)
        available_depth = rules.max_depth - context.hole_depth
        candidates = [entry for entry in library if not library_fit or entry[0].height < available_depth]
        _, replacement = search_library_linearly(candidates, fixture.desiredSemantics(tree, index))
        return [splice_subtree(tree, index, replacement, rules.max_depth)]

    assert_matches_reference(fixture, "RDO", breed_children, library_fit=library_fit, max_depth=5)
