"""Parsing of setup labels into families: the setups that mix the same two operators and differ only in β."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_MIX_LABEL = re.compile(r"(.*?)(\w+)\+(\w+) (\d\.\d+)( \[.*\])?")


class MixLabel(NamedTuple):
    """The parts of a label such as `a: M+RDO 0.3 [population=50]`.

    Attributes:
        prefix: The text before the first operator, such as a directory's name.
        first_operator: The operator that is applied with probability 1 - β.
        second_operator: The operator that is applied with probability β.
        beta: The value of β.
        suffix: The varied parameters in brackets with the leading space, or "".
    """

    prefix: str
    first_operator: str
    second_operator: str
    beta: float
    suffix: str

    @property
    def family(self) -> str:
        """The label without β."""
        return f"{self.prefix}{self.first_operator}+{self.second_operator}{self.suffix}"

    @property
    def endpoints(self) -> dict[float, str]:
        """The labels of the single-operator setups that equal this mix at β = 0 and β = 1, by β."""
        return {
            0.0: f"{self.prefix}{self.first_operator} 1.0{self.suffix}",
            1.0: f"{self.prefix}{self.second_operator} 1.0{self.suffix}",
        }


def parse_mix_label(setup: str) -> MixLabel | None:
    """Return the parts of the label `setup`, or None if it does not name a mix of two operators."""
    match = _MIX_LABEL.fullmatch(setup)
    if match is None:
        return None
    prefix, first_operator, second_operator, beta, suffix = match.groups(default="")
    return MixLabel(prefix, first_operator, second_operator, float(beta), suffix)


def get_family(setup: str) -> str:
    """Return the name of the family of `setup`. A setup that is not a mix is its family's only member."""
    label = parse_mix_label(setup)
    return label.family if label else setup


def select_representatives(ranked_setups: Sequence[str], max_count: int) -> list[str]:
    """Return up to `max_count` of `ranked_setups` in their order, preferring the best setup of each family."""
    best_by_family: dict[str, str] = {}
    for setup in ranked_setups:
        best_by_family.setdefault(get_family(setup), setup)
    preferred = list(best_by_family.values())
    others = [setup for setup in ranked_setups if setup not in preferred]
    return sorted([*preferred, *others][:max_count], key=ranked_setups.index)
