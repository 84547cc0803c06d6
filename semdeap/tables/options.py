"""The options that specify what the table reader cannot infer."""

from dataclasses import dataclass
from typing import Literal

from semdeap.errors import MAX_QUOTED_LENGTH, InputError

_SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " ", "bar": "|", "pipe": "|"}
_DECIMAL_MARKS = {".": ".", "point": ".", "dot": ".", ",": ",", "comma": ","}
_UNAVAILABLE_OPTIONS = {"fit": (), "predict": ("categorical", "ignore"), "parameters": ("ignore",)}


@dataclass(frozen=True)
class TableOptions:
    """How to read a table. The reader infers whatever is None.

    Attributes:
        separator: The character between the cells of a text file. A space stands for any run of spaces and tabs.
        decimal: The decimal mark of numbers that are stored as text, "." or ",".
        header_row: The header's line in the file, or its row in the sheet, from 1.
        keep_rows: Whether no row is dropped as a summary, a note or a commented-out row.
        categorical: The columns whose cells are categories, exactly as written.
        interface: Where the user sets these options, which determines how messages name them.
    """

    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    keep_rows: bool = False
    categorical: tuple[str, ...] = ()
    interface: Literal["fit", "predict", "parameters"] = "fit"

    def format_hint(self, option: str, effect: str) -> str:
        """Return the end of a message that says the `effect` of `option`, or "" if the interface lacks it."""
        if option in _UNAVAILABLE_OPTIONS[self.interface]:
            return ""
        name = f"the key {option}" if self.interface == "parameters" else f"--{option.replace('_', '-')}"
        return f"; {name} {effect}"


def parse_separator(text: str | None) -> str | None:
    """Return the separator that `text` is or names."""
    if text is None:
        return None
    separator = _SEPARATOR_NAMES.get(text.lower(), text)
    if len(separator) != 1 or separator.isalnum() or separator in '"\r\n':
        raise InputError(f"separator must be one punctuation character, tab or space, not {text[:MAX_QUOTED_LENGTH]!r}")
    return separator


def parse_decimal_mark(text: str | None) -> str | None:
    """Return the decimal mark that `text` is or names."""
    if text is None:
        return None
    if text.lower() not in _DECIMAL_MARKS:
        raise InputError(f"decimal must be '.' or ',', not {text[:MAX_QUOTED_LENGTH]!r}")
    return _DECIMAL_MARKS[text.lower()]
