"""Deferred resolution of YAML's plain scalars, which stay text until the expected type is known."""

import re
from typing import Any

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_INTEGER_PATTERN = re.compile(r"[-+]?\d[\d_]{0,99}")
_FLOAT_PATTERN = re.compile(r"[-+]?((\d[\d_]*\.?\d*|\.\d+)(e[-+]?\d+)?|\.inf|\.nan)", re.IGNORECASE)


class PlainScalar(str):
    """The text of an unquoted scalar. YAML 1.1 would resolve `NO` to False, `1.10` to 1.1, and `010` to 8."""

    def __repr__(self) -> str:
        return repr(str(self))


def resolve_scalars(value: Any) -> Any:
    """Return `value` with every `PlainScalar` in it converted to an int, float, bool or str."""
    if isinstance(value, list):
        return [resolve_scalars(element) for element in value]
    if isinstance(value, dict):
        return {resolve_scalars(key): resolve_scalars(element) for key, element in value.items()}
    if not isinstance(value, PlainScalar):
        return value
    text = value.lower()
    if _INTEGER_PATTERN.fullmatch(value):
        return int(text.replace("_", ""))
    if _FLOAT_PATTERN.fullmatch(value):
        return float(text.replace("_", "").replace(".inf", "inf").replace(".nan", "nan"))
    return _BOOLEANS.get(text, str(value))
