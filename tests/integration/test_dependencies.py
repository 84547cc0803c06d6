"""The requirements in the package's metadata match its imports."""

import ast
import sys
from importlib import metadata

import pytest
from helpers import ROOT
from packaging.requirements import Requirement


@pytest.fixture(scope="module")
def requirements():
    return {requirement.name.lower(): requirement for requirement in map(Requirement, metadata.requires("semdeap"))}


def list_imported_packages(path):
    """Return the top-level names of the modules that the source file `path` imports."""
    modules = []
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules.append(node.module)
    return {module.partition(".")[0] for module in modules}


def test_every_imported_package_is_a_requirement(requirements):
    packages = set().union(*map(list_imported_packages, (ROOT / "semdeap").rglob("*.py")))
    distributions = metadata.packages_distributions()
    third_party_packages = packages - {"semdeap", *sys.stdlib_module_names}
    assert {distributions[package][0].lower() for package in third_party_packages} <= requirements.keys()


@pytest.mark.parametrize("name", ["numba", "llvmlite", "scoop"])
def test_requirement_whose_private_interface_is_used_has_upper_bound(requirements, name):
    assert "<" in str(requirements[name].specifier)
