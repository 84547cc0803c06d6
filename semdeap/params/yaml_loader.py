"""A YAML loader for untrusted parameter files."""

from typing import Any, NamedTuple

import yaml

from semdeap.errors import InputError
from semdeap.params.yaml_scalars import PlainScalar

MAX_NESTING_DEPTH = 20
MAX_VALUE_COUNT = 200_000  # after alias expansion


class _ExpandedSize(NamedTuple):
    """The size of a YAML node after its aliases are expanded.

    Attributes:
        value_count: The number of nodes, including itself.
        depth: The number of nesting levels; 1 for a scalar.
    """

    value_count: int
    depth: int


def _list_children(node: yaml.Node) -> list[yaml.Node]:
    """Return the elements of a sequence `node`, or the keys and values of a mapping."""
    if isinstance(node, yaml.MappingNode):
        return [child for pair in node.value for child in pair]
    if isinstance(node, yaml.SequenceNode):
        return node.value
    return []


class _BoundedLoader(yaml.SafeLoader):
    """A safe loader that rejects duplicate keys, deep nesting and unbounded alias expansion ("billion laughs")."""

    def __init__(self, stream: str | bytes) -> None:
        super().__init__(stream)
        self._depth = 0
        self._expanded_sizes: dict[yaml.Node, _ExpandedSize] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        """Return the next node, and raise `InputError` if it exceeds `MAX_NESTING_DEPTH` or `MAX_VALUE_COUNT`."""
        is_alias = self.check_event(yaml.AliasEvent)
        self._depth += 1
        if self._depth > MAX_NESTING_DEPTH:
            raise InputError(f"the document is nested more than {MAX_NESTING_DEPTH} levels deep")
        node: Any = super().compose_node(parent, index)
        self._depth -= 1

        if not is_alias:
            child_sizes = [self._expanded_sizes[child] for child in _list_children(node)]
            self._expanded_sizes[node] = _ExpandedSize(
                value_count=1 + sum(size.value_count for size in child_sizes),
                depth=1 + max((size.depth for size in child_sizes), default=0),
            )
        size = self._expanded_sizes.get(node)  # None for a recursive alias, whose anchor is not complete yet
        if size is None or size.value_count > MAX_VALUE_COUNT or size.depth > MAX_NESTING_DEPTH:
            raise InputError(
                f"the document expands to more than {MAX_VALUE_COUNT:,} values or {MAX_NESTING_DEPTH} levels"
            )
        return node

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        """Return the mapping `node`, and raise `InputError` if two of its keys are equal, ignoring case."""
        seen_keys = set()
        for key_node, _ in node.value:
            normalized_key = str(key_node.value).strip().casefold()
            if isinstance(key_node, yaml.ScalarNode) and normalized_key in seen_keys:
                raise InputError(f"line {key_node.start_mark.line + 1}: duplicate key '{key_node.value}'")
            seen_keys.add(normalized_key)
        return super().construct_mapping(node, deep)

    def construct_unresolved_scalar(self, node: Any) -> str:
        """Return the text of the scalar `node`, as a `PlainScalar` if it is unquoted."""
        return PlainScalar(node.value) if node.style is None else node.value


for _tag in ("bool", "int", "float", "timestamp", "str"):
    _BoundedLoader.add_constructor(f"tag:yaml.org,2002:{_tag}", _BoundedLoader.construct_unresolved_scalar)


def parse_yaml(text: str | bytes, source: str) -> Any:
    """Return the lists, mappings and unresolved scalars of the document `text`. `source` names it in errors."""
    try:
        return yaml.load(text, _BoundedLoader)
    except (yaml.YAMLError, ValueError) as error:
        message = " ".join(str(error).split())
        raise InputError(f"{source}: {message}") from None
