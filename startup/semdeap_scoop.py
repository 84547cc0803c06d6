"""Changes to SCOOP 0.7 that must be made before any line of the user's script runs.

SCOOP's launcher opens its ports on every interface before it starts the script, so semdeap's scripts get semdeap's
launcher instead. SCOOP's workers import the script with `load_module`, which Python 3.15 has removed.

This module is outside the package, so that other programs do not import semdeap.
"""

import sys
lazy import importlib.util
lazy import re
lazy from importlib.machinery import SourceFileLoader
lazy from pathlib import Path
lazy from types import ModuleType
lazy from typing import Any

lazy from scoop import launcher

lazy from semdeap.cli.scoop_launcher import run_script


def _load_module(loader: Any) -> ModuleType:
    """Import and return the module of `loader`, as the removed `SourceFileLoader.load_module` did."""
    spec = importlib.util.spec_from_loader(loader.name, loader)
    assert spec is not None
    module = importlib.util.module_from_spec(spec)
    sys.modules[loader.name] = module
    loader.exec_module(module)
    return module


def _is_semdeap_script(path: Path) -> bool:
    """Return whether the file at `path` imports `semdeap.cli.script`, as experiments/sweep.py does."""
    try:
        source = path.read_bytes()
    except OSError:
        return False
    return re.search(rb"^\s*from semdeap\.cli import [\w\s,(]*\bscript\b", source, re.MULTILINE) is not None


def _redirect_launcher() -> None:
    """Make `python -m scoop` start semdeap's scripts with semdeap's launcher, and all others with SCOOP's."""
    scoop_main = launcher.main

    def main() -> None:
        options = launcher.makeParser().parse_args()
        if options.executable and _is_semdeap_script(Path(options.path, options.executable)):
            sys.exit(run_script(options))
        scoop_main()

    launcher.main = main


def patch_scoop() -> None:
    """Patch this process if it is SCOOP's launcher or one of its workers."""
    if sys.argv[:1] != ["-m"]:
        return
    module_name = sys.orig_argv[-len(sys.argv)]
    if module_name.startswith("-"):  # attached to its option, as in -mscoop
        module_name = module_name.partition("m")[2]
    if module_name in ("scoop", "scoop.__main__"):
        _redirect_launcher()
    elif module_name == "scoop.bootstrap.__main__":
        SourceFileLoader.load_module = _load_module  # type: ignore[attr-defined]
