"""Declaration and validation of settings.

A setting is a field of a dataclass or `NamedTuple` that is annotated as `Annotated[type, Key(...)]`.
"""

import math
import numbers
import re
from dataclasses import dataclass
from typing import Any, get_args, get_type_hints

lazy import joblib  # importing it takes longer than running `semdeap --help`

from semdeap.errors import MAX_QUOTED_LENGTH, InputError, resolve_name

_MAX_JOB_COUNT = 1024
_TRUE_SPELLINGS = ("true", "yes", "on", "1")
_FALSE_SPELLINGS = ("false", "no", "off", "0")
_AMBIGUOUS_INTEGER_PATTERN = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # "1.000" is 1 or 1000, depending on the locale
_TYPE_DESCRIPTIONS = {bool: "true or false", str: "a name", int: "an integer", float: "a number"}


@dataclass(frozen=True)
class Key:
    """The name and the valid values of a setting.

    Attributes:
        name: The key in parameter files.
        help: The description for `semdeap list` and the reference page.
        low: The minimum of a numeric value, inclusive.
        high: The maximum of a numeric value, inclusive.
        choices: The valid values of a string. If empty, any string is valid.
    """

    name: str
    help: str
    low: float = -math.inf
    high: float = math.inf
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Field:
    """A field of a settings class.

    Attributes:
        name: The attribute's name.
        value_type: `bool`, `int`, `float` or `str`.
        key: The key that sets it.
    """

    name: str
    value_type: type
    key: Key

    def convert_value(self, value: Any, label: str) -> Any:
        """Return `value` converted to `value_type`.

        Raises:
            InputError: If `value` is invalid. The message refers to the setting as `label`.
        """
        text = str(value).strip().lower()
        if self.value_type is str and isinstance(value, str):
            return resolve_name(value, self.key.choices, label) if self.key.choices else value.strip()
        if self.value_type is bool and text in _TRUE_SPELLINGS + _FALSE_SPELLINGS:
            return text in _TRUE_SPELLINGS
        if self.value_type is int and isinstance(value, str) and _AMBIGUOUS_INTEGER_PATTERN.fullmatch(text):
            raise InputError(f"{label} is ambiguous: write {text} without a thousands or decimal separator")
        if self.value_type in (int, float) and (number := self._convert_number(value, text)) is not None:
            return number
        raise InputError(f"{label} must be {self.describe_valid_values()}, not {repr(value)[:MAX_QUOTED_LENGTH]}")

    def _convert_number(self, value: Any, text: str) -> float | None:
        """Return `value`, whose normalized string is `text`, as an `int` or `float`; or None if it is invalid."""
        if isinstance(value, bool):
            return None
        try:
            number = float(text.replace(".inf", "inf") if isinstance(value, str) else value)  # YAML writes `.inf`
        except TypeError, ValueError, OverflowError:
            return None
        if not self.key.low <= number <= self.key.high:
            return None
        if self.value_type is float:
            return number
        if not number.is_integer():
            return None
        return int(text) if text.lstrip("+-").isdecimal() else int(number)  # the text is exact above 2**53

    def describe_valid_values(self) -> str:
        """Return the type and range of the field as a phrase, such as "an integer from 1 to 17"."""
        description = _TYPE_DESCRIPTIONS[self.value_type]
        low, high = (f"{bound:,}".removesuffix(".0") for bound in (self.key.low, self.key.high))
        if self.key.high < math.inf:
            return f"{description} from {low} to {high}"
        if self.key.low > -math.inf:
            return f"{description} of at least {low}"
        return description


def get_key_fields(settings_class: type) -> dict[str, Field]:
    """Return the fields of `settings_class` that are annotated with a `Key`, by the key's name."""
    fields = {}
    for name, annotation in get_type_hints(settings_class, include_extras=True).items():
        match get_args(annotation):
            case (value_type, Key() as key):
                fields[key.name] = Field(name, value_type, key)
    return fields


def validate_value(label: str, value: Any, value_type: type, low: float = -math.inf, high: float = math.inf) -> Any:
    """Return `value` as `value_type`. Raise an `InputError` that names `label` unless it is in [low, high]."""
    return Field(label, value_type, Key(label, "", low, high)).convert_value(value, label)


def resolve_job_count(n_jobs: Any) -> int:
    """Return the number of threads for scikit-learn's `n_jobs`, where -1 means one per core and None means 1."""
    is_valid = n_jobs is None or (isinstance(n_jobs, numbers.Integral) and 0 < abs(int(n_jobs)) <= _MAX_JOB_COUNT)
    if not is_valid:
        raise InputError(f"n_jobs must be a nonzero integer of at most {_MAX_JOB_COUNT:,}, not {n_jobs!r}")
    return joblib.effective_n_jobs(n_jobs)
