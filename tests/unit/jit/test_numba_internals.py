import re

from helpers import ROOT

PRIVATE_NUMBA_PATTERN = re.compile(r"\bnumba\.(core|np|cpython|_[a-z]\w*)\b|from numba import .*\b(core|np|cpython)\b")


def find_directories_containing(pattern):
    """Return the directories, relative to the package, with a source file that matches `pattern`."""
    package = ROOT / "semdeap"
    paths = [path for path in package.rglob("*.py") if re.search(pattern, path.read_text("utf-8"))]
    return {path.parent.relative_to(package).as_posix() for path in paths}


def test_private_numba_modules_are_used_only_in_numba_internals():
    assert find_directories_containing(PRIVATE_NUMBA_PATTERN) == {"jit/numba_internals"}


def test_numba_internals_are_imported_only_by_jit_package():
    assert find_directories_containing(r"semdeap\.jit\.numba_internals") == {"jit", "jit/numba_internals"}
