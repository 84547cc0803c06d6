"""The user's modules that a plugin consists of, found by reading its import statements without executing them."""

import ast
import hashlib
import importlib.machinery
import sys
from collections.abc import Iterator
from pathlib import Path

from semdeap.plugins import PLUGIN_CATEGORIES, Plugin, find_installed_plugins

_LIBRARY_DIRECTORIES = {"site-packages", "dist-packages"}
_IMPORT_FUNCTIONS = ("import_module", "__import__")
_DIGEST_LENGTH = 12  # hexadecimal digits


def _find_top_level_spec(name: str) -> importlib.machinery.ModuleSpec | None:
    """Return the spec of the top-level module `name` if it is the user's or provides installed plugins, else None."""
    if name == "semdeap" or name in sys.stdlib_module_names:
        return None
    spec = next(filter(None, (finder.find_spec(name, None) for finder in sys.meta_path)), None)
    if spec is None:
        return None
    locations = [spec.origin] if spec.origin else list(spec.submodule_search_locations or ())
    is_library = all(_LIBRARY_DIRECTORIES.intersection(Path(location).parts) for location in locations)
    targets = [target for category in PLUGIN_CATEGORIES for target in find_installed_plugins(category).values()]
    provides_plugins = any(target.startswith((f"{name}.", f"{name}:")) for target in targets)
    return spec if provides_plugins or not is_library else None


def _find_module_files(name: str) -> Iterator[tuple[str, Path]]:
    """Yield the name and path of the user's module `name`, preceded by those of the packages that contain it."""
    top_level, *submodules = name.split(".")
    spec = _find_top_level_spec(top_level)
    qualified_name = top_level
    while spec is not None:
        if spec.has_location and spec.origin and Path(spec.origin).is_file():
            yield qualified_name, Path(spec.origin)
        if not submodules:
            return
        submodule = submodules.pop(0)
        qualified_name += f".{submodule}"
        spec = importlib.machinery.PathFinder.find_spec(submodule, list(spec.submodule_search_locations or ()))


def _parse_source(source: bytes | str) -> ast.Module:
    """Return the syntax tree of `source`, or an empty one for a compiled or invalid module."""
    try:
        return ast.parse(source)
    except SyntaxError, ValueError:
        return ast.Module([], [])


def _list_imports(source: bytes | str, package: str) -> Iterator[str]:
    """Yield the absolute name of each module that `source`, which is in `package`, may import."""
    for node in ast.walk(_parse_source(source)):
        match node:
            case ast.Import(names=aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom(module=module, names=aliases, level=level):
                parents = package.rsplit(".", level - 1)[:1] if level else []
                base_name = ".".join(filter(None, [*parents, module]))
                yield from (f"{base_name}.{alias.name}" for alias in aliases)
            case ast.Call(
                func=ast.Name(id=function) | ast.Attribute(attr=function), args=[ast.Constant(value=str(name)), *_]
            ) if function in _IMPORT_FUNCTIONS:
                yield package + name if name.startswith(".") else name


def read_imported_sources(plugin: Plugin) -> dict[str, bytes]:
    """Return the contents of the user's modules that `plugin` imports, directly or not, by module name.

    The plugin's module is included, unless it is `plugin.source`. Installed libraries are not.
    """
    plugin.load_object()  # puts the directory of its parameter file on `sys.path`
    plugin_module = plugin.target.partition(":")[0]
    pending = [plugin_module] if plugin.source is None else list(_list_imports(plugin.source, ""))
    sources: dict[str, bytes] = {}
    while pending:
        for name, path in _find_module_files(pending.pop()):
            if name not in sources:
                sources[name] = path.read_bytes().replace(b"\r\n", b"\n")
                package = name if path.stem == "__init__" else name.rpartition(".")[0]
                pending += _list_imports(sources[name], package)
    return sources


def compute_source_digests(plugin: Plugin) -> dict[str, str]:
    """Return a digest of each of `read_imported_sources(plugin)`, by module name."""
    sources = read_imported_sources(plugin)
    return {name: hashlib.sha256(source).hexdigest()[:_DIGEST_LENGTH] for name, source in sources.items()}


def list_syntax_nodes(plugin: Plugin) -> list[ast.AST]:
    """Return every syntax node of the user's code in `plugin`, and in the user's modules that it imports."""
    sources: list[str | bytes] = [plugin.source] if plugin.source else []
    sources += read_imported_sources(plugin).values()
    return [node for source in sources for node in ast.walk(_parse_source(source))]
