"""Conservative static analysis of the features that a plugin uses. An undecidable case counts as a use."""

import ast
from collections.abc import Iterable

from semdeap.plugins import Plugin, PluginError, get_signature_parameters
from semdeap.sweep.results.plugin_sources import list_syntax_nodes


def may_set_attributes(plugin: Plugin) -> bool:
    """Return whether the user's code in `plugin` may set a custom attribute on an individual."""
    for node in list_syntax_nodes(plugin):
        match node:
            case ast.Attribute(value=ast.Name(id="self")) | ast.Attribute(attr="value" | "values" | "fitness"):
                continue
            case ast.Attribute(ctx=ast.Store()) | ast.Attribute(attr="__dict__") | ast.Name(id="setattr" | "vars"):
                return True
    return False


def may_call_entry(plugin: Plugin, entry_name: str) -> bool:
    """Return whether `plugin` may call the toolbox entry `entry_name`."""
    try:
        if "toolbox" not in plugin.get_parameters():
            return False
    except PluginError:  # a built-in function among the primitives may have no signature
        return False
    nodes = list_syntax_nodes(plugin)
    names = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    names |= {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    return entry_name in names or not nodes


def _list_calls(nodes: Iterable[ast.AST], *function_names: str) -> list[ast.Call]:
    """Return the calls among `nodes` to any of `function_names`, directly or as a module's attribute."""
    calls = []
    for node in nodes:
        match node:
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in function_names:
                calls.append(node)
    return calls


def _is_only_passed_to(call: ast.Call, function_name: str, nodes: list[ast.AST]) -> bool:
    """Return whether the result of `call`, or the variable that holds it, is only an argument of `function_name`."""
    uses: list[ast.AST] = [call]
    for node in nodes:
        match node:
            case ast.Assign(targets=[ast.Name(id=variable)], value=value) if value is call:
                names = [name for name in nodes if isinstance(name, ast.Name) and name.id == variable]
                uses = [name for name in names if isinstance(name.ctx, ast.Load)]
    arguments = [argument for consumer in _list_calls(nodes, function_name) for argument in consumer.args]
    return all(use in arguments for use in uses)


def may_depend_on_unchecked_calls(plugin: Plugin) -> bool:
    """Return whether the kernel `plugin` may produce different children now that `semdeap.kernels` checks and copies.

    Its arrays were views of the engine's rows: padded, packed in bits if Boolean, and overwritten by later calls.
    """
    nodes = list_syntax_nodes(plugin)
    renamed = {node.name for node in nodes if isinstance(node, ast.alias) and node.asname}
    if not nodes or renamed & {"outputs", "both_outputs", "target_for", "desired_semantics"}:
        return True
    if _list_calls(nodes, "outputs", "both_outputs"):
        return True
    if _list_calls(nodes, "combine") and _list_calls(nodes, "search_library"):  # `combine` now propagates NOTHING
        return True
    for producer, consumer in (("target_for", "desired_semantics"), ("desired_semantics", "search_library")):
        calls = _list_calls(nodes, producer)
        if len(calls) > 1 or not all(_is_only_passed_to(call, consumer, nodes) for call in calls):
            return True
    # When the store is enlarged, the kernel is called again; `parents` and `children` are now restored first.
    _, _, parents_name, children_name, *_ = get_signature_parameters(plugin.load_object().kernel.function)
    for node in nodes:
        match node:
            case ast.Subscript(value=ast.Name(id=name), ctx=ast.Store()) if name == parents_name:
                return True
            case ast.Subscript(value=ast.Name(id=name), ctx=ast.Load()) if name == children_name:
                return True
    return False
