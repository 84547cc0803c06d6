"""The midpoint of two semantics, which is the target of AGX and LGX."""

from semdeap.engine.node_store import get_output_pair
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Floats
from semdeap.jit.intrinsics import view_as_int64
from semdeap.jit.kernel import inline, kernel
from semdeap.numerics.rng import draw_index

_SIGN_BIT = 63  # an arithmetic right shift by this copies the highest bit into all bits


@inline
def _compute_prefix_xor(word: int) -> int:
    """Return the word whose bit n is the parity of bits 0 to n of `word`."""
    for shift in (1, 2, 4, 8, 16, 32):
        word ^= word << shift
    return word


@kernel
def compute_midpoint(workspace: Workspace, node1: int, node2: int) -> Floats:
    """Return the midpoint of the semantics of `node1` and `node2`, in `workspace.midpoint`.

    For Boolean semantics, the cases on which the nodes differ alternate between them, starting with a random one.
    """
    outputs1, outputs2 = get_output_pair(workspace.store, node1, node2)
    midpoint = workspace.midpoint
    if not workspace.store.domain.is_boolean:
        for case in range(len(midpoint)):
            midpoint[case] = 0.5 * outputs1[case] + 0.5 * outputs2[case]
        return midpoint
    words1 = view_as_int64(outputs1)
    words2 = view_as_int64(outputs2)
    midpoint_words = view_as_int64(midpoint)
    phase_mask = -draw_index(workspace.random, 2)  # all zeros or all ones
    for word_index in range(len(midpoint_words)):
        differing_bits = words1[word_index] ^ words2[word_index]
        parity = _compute_prefix_xor(differing_bits)
        midpoint_words[word_index] = words1[word_index] ^ (differing_bits & (parity ^ phase_mask))
        phase_mask ^= parity >> _SIGN_BIT
    return midpoint
