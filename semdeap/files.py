"""Safe file output: atomic writes, and escaping of CSV cells."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

_ESCAPED_PREFIXES = ("=", "+", "-", "@", "'")  # those that start a spreadsheet formula, and the escape character


@contextlib.contextmanager
def open_atomic(path: Path) -> Iterator[BinaryIO]:
    """Yield a temporary binary file that atomically replaces `path` if the block succeeds, and is deleted otherwise."""
    path = path.resolve()  # replace the target of a symbolic link, not the link
    temporary_path = path.with_name(f".{path.name}.{os.urandom(4).hex()}.part")
    try:
        with temporary_path.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def escape_csv_formula(cell: str) -> str:
    """Return `cell`, prefixed with an apostrophe if a spreadsheet would evaluate it as a formula (CSV injection)."""
    return f"'{cell}" if cell.lstrip().startswith(_ESCAPED_PREFIXES) else cell
