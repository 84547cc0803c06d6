"""The digests of the user's modules that a plugin imports."""

import pytest

from semdeap.plugins import Plugin
from semdeap.sweep.results.plugin_sources import compute_source_digests

pytestmark = pytest.mark.usefixtures("restore_imports")


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("import user_helper", {"user_helper", "user_indirect"}),
        ("from user_indirect import RATE", {"user_indirect"}),
        ("lazy import user_indirect", {"user_indirect"}),
        ("def import_lazily():\n    import user_indirect", {"user_indirect"}),
        ("import importlib\nimportlib.import_module('user_indirect')", {"user_indirect"}),
        ("from user_package import first", {"user_package", "user_package.first", "user_package.second"}),
        ("import user_namespace.module", {"user_namespace.module"}),
        ("import json, numpy, semdeap\nfrom deap import gp", set()),
    ],
)
def test_digests_cover_imported_modules_of_user(write_file, tmp_path, statement, expected):
    write_file("import user_indirect", "user_helper.py")
    write_file("RATE = 1", "user_indirect.py")
    write_file("", "user_unrelated.py")
    write_file("", "user_package/__init__.py")
    write_file("from . import second", "user_package/first.py")
    write_file("def import_lazily():\n    from .first import second", "user_package/second.py")
    write_file("", "user_namespace/module.py")
    write_file(f"{statement}\ndef mutate(individual): ...", "user_main.py")
    assert compute_source_digests(Plugin.from_target("P", "user_main:mutate", tmp_path)).keys() == expected


def test_digests_cover_plugin_inside_package(write_file, tmp_path):
    write_file("", "user_package/__init__.py")
    write_file("def mutate(individual): ...", "user_package/operators.py")
    plugin = Plugin.from_target("P", "user_package.operators:mutate", tmp_path)
    assert compute_source_digests(plugin).keys() == {"user_package", "user_package.operators"}
