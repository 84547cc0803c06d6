"""The syntax of a single cell: a missing value, a truth value, a duration, or an amount with a currency or a unit."""

import datetime
import re
from typing import NamedTuple

from semdeap.programs.cell_conversion import count_seconds

UNCOMPUTED_FORMULA = "#UNCOMPUTED!"  # stands for a workbook's formula whose value was not saved
SPREADSHEET_ERRORS = frozenset(
    ["#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#null!", "#name?", "#spill!", "#calc!", "#uncomputed!"]
)
_MISSING_WORDS = frozenset(["na", "n/a", "n.a.", "n.d.", "nan", "<na>", "nat", "null", "none", "missing"])
_MISSING_SYMBOLS = frozenset(["", "?", "-", "--", "–", "—", ".", "..", "..."])
MISSING_MARKERS = SPREADSHEET_ERRORS | _MISSING_WORDS | _MISSING_SYMBOLS  # in lower case; conclusive only among numbers
TRUTH_VALUES = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}

_GROUP_SEPARATORS = "' \u00a0\u202f\u2009’"  # between groups of thousands, under either decimal mark
CURRENCY = r"(?:[a-z]{0,2}\$|[€£¥₹₩₽]|usd|eur|gbp|chf)"
_SIMPLE_UNIT = (
    r"(?:[%‰°]|°[cf]|[kcmµμnpg]?(?:m|g|s|l|v|w|wh|j|n|pa|hz|mol)|[kmg]b|h|k|min|sec|hrs?|days?|years?"
    r"|deg|rad|lbs?|oz|ft|in|mi|mph|bar|ppm|db|ma)"
)
_UNIT = rf"{_SIMPLE_UNIT}(?:\^?-?[23²³])?(?:[/*·]{_SIMPLE_UNIT}(?:\^?-?[23²³])?)*"
_UNIT_LABEL = re.compile(
    rf"[(\[].*[)\]]|{_UNIT}|{CURRENCY}|\D*[/°%$€£].*|a|ω|(meter|metre|second|kilogram|unit)s?", re.IGNORECASE
)
_AMOUNT = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−–])?\s?(?P<currency>{CURRENCY})?\s?(?P<late_sign>[-−–])?"
    rf"(?P<digits>[.,]?\d(?:[\d.,{_GROUP_SEPARATORS}]*\d)?[.,]?)(?:(?:e|d(?=[-+]))(?P<exponent>[-+−]?\d{{1,4}}))?"
    rf"(?P<multiplier>(?(currency)(?:k|m|bn?)|(?-i:k))(?![a-z]))?"
    rf"\s?(?P<unit>{CURRENCY}|{_UNIT})?(?P<last_sign>-)?(?(open)\))",
    re.IGNORECASE,
)
_DURATION = re.compile(r"(?:(-?\d{1,9}) days?,? \+?)?(\d{1,9}):([0-5]\d):([0-5]\d(?:\.\d+)?)")
_FULL_WIDTH_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # East Asian character forms
_POWERS_OF_TEN = {"%": -2, "‰": -3, "k": 3, "m": 6, "b": 9, "bn": 9}
_MAX_AMOUNT_LENGTH = 400  # characters; bounds the time of matching `_AMOUNT`


def _compile_digit_pattern(decimal_mark: str, group_mark: str) -> re.Pattern[str]:
    """Return the pattern of digits with `decimal_mark`, and Western or Indian groups of thousands."""
    separators = group_mark + _GROUP_SEPARATORS
    groups = rf"[1-9]\d{{0,2}}(?P<group>[{separators}])(?:\d\d(?P=group))*(?:\d{{3}}(?P=group))*\d{{3}}"
    return re.compile(rf"(?P<integer>{groups}|\d*)(?:[{decimal_mark}](?P<fraction>\d*))?")


_DIGIT_PATTERNS = {".": _compile_digit_pattern(".", ","), ",": _compile_digit_pattern(",", ".")}  # by decimal mark


class Amount(NamedTuple):
    """A number that is stored as text.

    Attributes:
        values: Its value under each decimal mark that its digits allow. `1,234` has two different values.
        unit: Its currency or unit, in a normalized spelling.
    """

    values: dict[str, float]
    unit: str


def _normalize_unit(unit: str) -> str:
    """Return `unit` in lower case, except for a prefix whose case matters, as in mW and MW."""
    has_mega_prefix = unit.startswith("M") and unit.lower() != "min"
    return "M" + unit[1:].lower() if has_mega_prefix else unit.lower()


def parse_amount(text: str) -> Amount | None:
    """Parse `text` as an amount, or return None if it is not one."""
    if len(text) > _MAX_AMOUNT_LENGTH:
        return None
    match = _AMOUNT.fullmatch(text if text.isascii() else text.translate(_FULL_WIDTH_TO_ASCII))
    if match is None:
        return None
    unit = match["unit"] or ""
    is_negative = match["open"] or match["late_sign"] or match["last_sign"] or match["sign"] not in (None, "+")
    sign = "-" if is_negative else ""
    exponent = int((match["exponent"] or "0").replace("−", "-"))
    exponent += _POWERS_OF_TEN.get((match["multiplier"] or "").lower(), 0)
    if unit in ("%", "‰"):
        exponent += _POWERS_OF_TEN[unit]
    values = {}
    for decimal_mark, pattern in _DIGIT_PATTERNS.items():
        if digits := pattern.fullmatch(match["digits"]):
            integer = digits["integer"].replace(digits["group"] or " ", "")
            # Scaling in the exponent is exact, unlike a multiplication.
            values[decimal_mark] = float(f"{sign}{integer}.{digits['fraction'] or ''}e{exponent}")
    if not values:
        return None
    currency = (match["currency"] or "").lower()
    return Amount(values, currency + _normalize_unit(unit))


def parse_duration(cell: object) -> float | None:
    """Return the seconds of a typed duration or time, or of text such as `1:30:00`. Return None for other cells."""
    if isinstance(cell, datetime.timedelta | datetime.time):
        return float(count_seconds([cell])[0])
    if isinstance(cell, str) and (match := _DURATION.fullmatch(cell)):
        days, hours, minutes, seconds = (float(field or 0) for field in match.groups())
        return ((24 * days + hours) * 60 + minutes) * 60 + seconds
    return None


def is_missing(cell: object) -> bool:
    """Return whether `cell` would be a missing value in a column of numbers."""
    return isinstance(cell, str) and cell.lower() in MISSING_MARKERS


def is_number(cell: object) -> bool:
    """Return whether `cell` is a number, an amount or a duration."""
    if isinstance(cell, str):
        return parse_amount(cell) is not None or parse_duration(cell) is not None
    return isinstance(cell, int | float | datetime.timedelta | datetime.time)


def is_unit_label(cell: object) -> bool:
    """Return whether `cell` names a unit, as in a row of units below the header."""
    return isinstance(cell, str) and not is_missing(cell) and bool(_UNIT_LABEL.fullmatch(cell))


def has_comment_marker(cell: object) -> bool:
    """Return whether `cell` starts with `#` or `//`, and is not a spreadsheet's error value."""
    return isinstance(cell, str) and cell.startswith(("#", "//")) and cell.lower() not in SPREADSHEET_ERRORS


def is_rule(cell: object) -> bool:
    """Return whether `cell` is part of a horizontal rule, as below the header of a Markdown table."""
    return isinstance(cell, str) and ("---" in cell or "===" in cell) and not cell.strip("-=+|:_ ")
