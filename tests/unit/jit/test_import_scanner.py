"""A missed import would leave stale machine code in the kernel cache."""

import ast
import importlib.util

import pytest
from helpers import ROOT

from semdeap.jit.import_scanner import find_imported_files

PACKAGE_FILES = {"__init__", "top", "outer/__init__", "outer/a", "outer/b", "outer/inner/__init__", "outer/inner/c"}
IMPORTS = {  # by a module in `semdeap.outer`
    "from semdeap.outer.inner.c import name": {"outer/inner/c"},
    "from semdeap.outer import a, b": {"outer/a", "outer/b"},
    "from semdeap.outer import a as alias": {"outer/a"},
    "from semdeap.outer import (\n    a,  # a comment (in parentheses)\n    b,\n)": {"outer/a", "outer/b"},
    "from semdeap.outer import a, \\\n    b": {"outer/a", "outer/b"},
    "from semdeap.outer import reexported_name": {"outer/__init__"},
    "from semdeap.outer import *": {"outer/__init__"},
    "from semdeap.outer import inner": {"outer/inner/__init__", "outer/inner/c"},
    "from semdeap import top": {"top"},
    "from . import a": {"outer/a"},
    "from .inner.c import name": {"outer/inner/c"},
    "from ..top import name": {"top"},
    "lazy from semdeap.top import name": {"top"},
    "def function():\n    from semdeap.top import name": {"top"},
    "if True: from semdeap.top import name; from semdeap.outer.a import name": {"top", "outer/a"},
    "import semdeap.outer.a as alias": {"outer/a"},
    "import semdeap.top": PACKAGE_FILES,
    "import semdeap_scoop": set(),
    "from numpy import ndarray": set(),
    "# Other programs do not import semdeap.": set(),
    '"""Write `from semdeap.top import name`."""': set(),
}


@pytest.fixture(scope="module")
def installation_root(tmp_path_factory):
    root = tmp_path_factory.mktemp("installation")
    for name in PACKAGE_FILES:
        path = root / "semdeap" / f"{name}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return root


@pytest.mark.parametrize("source", IMPORTS)
def test_import_form_resolves_to_source_files(installation_root, source):
    package = installation_root / "semdeap"
    imported_paths = find_imported_files(installation_root, package / "outer/importer.py", source)
    assert imported_paths == {package / f"{name}.py" for name in IMPORTS[source]}


def list_normalized_imports(path):
    """Return the import statements that `ast` finds in the file at `path`, as one absolute import per name."""
    package = ".".join(path.parent.relative_to(ROOT).parts)
    statements = []
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            statements += [f"import {ast.unparse(alias)}" for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            statements += [f"from {module} import {alias.name}" for alias in node.names]
    return statements


def test_scanner_agrees_with_ast_on_every_module():
    for path in (ROOT / "semdeap").rglob("*.py"):
        expected = find_imported_files(ROOT, path, "\n".join(list_normalized_imports(path)))
        assert find_imported_files(ROOT, path, path.read_text("utf-8")) == expected, path
