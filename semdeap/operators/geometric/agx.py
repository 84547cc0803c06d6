"""AGX, Approximately Geometric Crossover (review §4.4)."""

from typing import Annotated, NamedTuple

from semdeap.engine.inversion.desired_semantics import MAX_DESIRED_VALUES
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Ints
from semdeap.jit.kernel import kernel
from semdeap.operators.backpropagation.rdo import mutate_towards_target
from semdeap.operators.base import Operator
from semdeap.operators.geometric.midpoint import compute_midpoint
from semdeap.operators.shared_settings import EQUAL_DEPTH_OVERRIDE, LIBRARY_KEYS, NODE_SELECTION_KEYS, Rules
from semdeap.settings_schema import Key


class AGXOptions(NamedTuple):
    """The options of AGX."""

    max_values: Annotated[int, Key("values", "maximum desired values per case", 1, MAX_DESIRED_VALUES)] = 4


@kernel
def apply_agx(workspace: Workspace, rules: Rules, options: AGXOptions, parents: Ints, children: Ints) -> None:
    """Apply RDO to both members of each pair of `parents`, with their semantic midpoint as the target."""
    for index in range(0, len(parents), 2):
        target = compute_midpoint(workspace, parents[index], parents[index + 1])
        for child_index in (index, index + 1):
            parent = parents[child_index]
            children[child_index] = mutate_towards_target(workspace, rules, parent, target, options.max_values)


AGX = Operator(
    kernel=apply_agx,
    parent_count=2,
    summary="RDO towards the parents' midpoint",
    rule_keys=NODE_SELECTION_KEYS + LIBRARY_KEYS,
    default_options=AGXOptions(),
    rule_overrides=EQUAL_DEPTH_OVERRIDE,
    required_roles=("inverse", "other_inverse"),
    uses_library=True,
    real_only_keys=("values",),
)
