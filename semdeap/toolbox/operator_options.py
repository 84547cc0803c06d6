"""Validation of the keyword arguments that a script passes to an operator's toolbox entry."""

import math
from typing import Any, NamedTuple

from semdeap.errors import resolve_name
from semdeap.operators.base import BoundOperator, Operator, OperatorConfig
from semdeap.operators.shared_settings import GROW_KEYS
from semdeap.settings_schema import validate_value

DEFAULT_MAX_HEIGHT = 17  # Koza's limit, which DEAP's examples also use
_DEFAULT_MAX_SIZE = 10_000  # nodes
_DEFAULT_SCHEDULE_LENGTH = 100  # generations
_UNLIMITED_HEIGHT = 10**6 - 1  # finite, because `max_depth` is an integer


def _validate_limit(keyword: str, value: Any) -> float:
    """Return the non-negative limit `value` of `keyword`, or infinity for None."""
    return math.inf if value is None else validate_value(keyword, value, float, 0)


def _map_keywords_to_keys(operator: Operator) -> dict[str, str]:
    """Return the parameter-file key of each setting of `operator`, by its keyword in a script.

    The keyword is the last component of the key, except for Grow's `grow_min` and `grow_max`. `max_depth` has none,
    because scripts use DEAP's `max_height`.
    """
    keys = {}
    for key, field in operator.fields.items():
        keyword = field.name if key in GROW_KEYS else key.rpartition(".")[2]
        keys[keyword] = key
    keys.pop("max_depth", None)
    return keys


class OperatorCallOptions(NamedTuple):
    """The validated keyword arguments of a call to an operator's toolbox entry.

    Attributes:
        operator: The operator that is called.
        configuration: Its settings, including the depth limit.
        max_size: The largest permitted node count of a child.
        schedule_length: The number of generations over which an adaptive operator, such as SASES, adapts.
    """

    operator: Operator
    configuration: OperatorConfig
    max_size: float
    schedule_length: int

    @classmethod
    def from_keywords(cls, name: str, operator: Operator, keywords: dict[str, Any]) -> OperatorCallOptions:
        """Validate `keywords` for `operator`, which error messages refer to as `name`."""
        keywords = dict(keywords)
        max_height = _validate_limit("max_height", keywords.pop("max_height", DEFAULT_MAX_HEIGHT))
        max_size = _validate_limit("max_size", keywords.pop("max_size", _DEFAULT_MAX_SIZE))
        schedule_length = 1
        is_adaptive = operator.bound_class.next_generation is not BoundOperator.next_generation
        if is_adaptive:
            generations = keywords.pop("generations", _DEFAULT_SCHEDULE_LENGTH)
            schedule_length = validate_value("generations", generations, int, 1)

        keys = _map_keywords_to_keys(operator)
        category = f"setting of {name}"
        values: dict[str, Any] = {"max_depth": int(min(max_height, _UNLIMITED_HEIGHT)) + 1}
        for keyword, value in keywords.items():
            # The first lookup can also suggest the two limits. The second rejects them in another letter case.
            resolved_keyword = resolve_name(keyword, [*keys, "max_height", "max_size"], category)
            key = keys[resolve_name(resolved_keyword, keys, category)]
            values[key] = operator.fields[key].convert_value(value, keyword)
        return cls(operator, operator.create_config(values), max_size, schedule_length)
