"""`semdeap examples`: copying the parameter files and example scripts out of the source tree or the wheel."""

from argparse import Namespace
from pathlib import Path

from semdeap.errors import InputError

_PACKAGE_DIRECTORY = Path(__file__).parent.parent
_PATTERNS = ("examples/*", "experiments/modularity.py", "experiments/sweep.py", "params/*")


def list_example_files(root: Path) -> list[Path]:
    """Return the example files under `root`, as relative paths. setup.py copies the same files into a wheel.

    Raises:
        FileNotFoundError: If one of the patterns matches no file.
    """
    paths = []
    for pattern in _PATTERNS:
        matches = sorted(path.relative_to(root) for path in root.glob(pattern) if path.is_file())
        if not matches:
            raise FileNotFoundError(f"{root / pattern} is missing, so this copy of semdeap is incomplete; reinstall it")
        paths += matches
    return paths


def _find_examples_root() -> Path:
    """Return the directory with the example files: the source tree's root, or the copy that a wheel bundles."""
    is_source_tree = (_PACKAGE_DIRECTORY.parent / "startup/semdeap_scoop.start").exists()
    return _PACKAGE_DIRECTORY.parent if is_source_tree else _PACKAGE_DIRECTORY / "bundled"


def _check_destination(path: Path, content: bytes) -> None:
    """Raise an `InputError` if writing `content` to `path` would change an existing file, or a parent is a file."""
    if path.exists() and not (path.is_file() and path.read_bytes() == content):
        raise InputError(f"{path} already exists with other contents; name another directory")
    for parent in path.parents:
        if parent.is_file():
            raise InputError(f"{parent} is a file, not a directory")


def run_examples_command(arguments: Namespace) -> None:
    """Copy the example files into `arguments.directory`. If any file conflicts, none is written."""
    root = _find_examples_root()
    contents = {arguments.directory / path: (root / path).read_bytes() for path in list_example_files(root)}
    for path, content in contents.items():
        _check_destination(path, content)
    for path, content in contents.items():
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    print(*dict.fromkeys(path.parent for path in contents), sep="\n")
