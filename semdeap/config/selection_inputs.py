"""The fitness that each of DEAP's selection functions requires.

A selection plugin normally receives individuals whose fitness is one error to minimize. The functions listed here would
then select at random, or select wrongly.
"""

import enum
import functools
from typing import NamedTuple

from semdeap.plugins import Plugin


class FitnessFormat(enum.Enum):
    """The fitness that a selection function receives. The values are stored in a sweep's manifest."""

    ERROR = "the error"
    CASE_ERRORS = "the error on each case"
    ERROR_AND_SIZE = "the error and the size"
    ADJUSTED = "Koza's adjusted fitness, to maximize"
    TRUNCATION = "the error, and half of the population at a time"


class KnownSelection(NamedTuple):
    """A function of `deap.tools` that requires a format other than `FitnessFormat.ERROR`.

    Attributes:
        name: The function's name.
        fitness_format: The format that it requires.
        applies_to_callers: Whether a user's function that calls it requires that format too.
    """

    name: str
    fitness_format: FitnessFormat
    applies_to_callers: bool = True


# If a user's function calls several of these, the first listed determines the format.
KNOWN_SELECTIONS = (
    KnownSelection("selLexicase", FitnessFormat.CASE_ERRORS),
    KnownSelection("selEpsilonLexicase", FitnessFormat.CASE_ERRORS),
    KnownSelection("selAutomaticEpsilonLexicase", FitnessFormat.CASE_ERRORS),
    KnownSelection("selRoulette", FitnessFormat.ADJUSTED),
    KnownSelection("selStochasticUniversalSampling", FitnessFormat.ADJUSTED),
    KnownSelection("selNSGA2", FitnessFormat.ERROR_AND_SIZE),
    KnownSelection("selNSGA3", FitnessFormat.ERROR_AND_SIZE),
    KnownSelection("selNSGA3WithMemory", FitnessFormat.ERROR_AND_SIZE),
    KnownSelection("selSPEA2", FitnessFormat.ERROR_AND_SIZE),
    KnownSelection("selTournamentDCD", FitnessFormat.ERROR_AND_SIZE),
    # Callers use these two to take elites, and choose the number themselves.
    KnownSelection("selBest", FitnessFormat.TRUNCATION, applies_to_callers=False),
    KnownSelection("selWorst", FitnessFormat.TRUNCATION, applies_to_callers=False),
)


def get_fitness_format(plugin: Plugin) -> FitnessFormat:
    """Return the format that `plugin` requires: that of the known selection that it is or calls, or else `ERROR`."""
    function = plugin.load_object()
    while isinstance(function, functools.partial):
        function = function.func
    name = getattr(function, "__name__", type(function).__name__)
    referenced_names = function.__code__.co_names if hasattr(function, "__code__") else ()
    for selection in KNOWN_SELECTIONS:
        if selection.name == name or (selection.applies_to_callers and selection.name in referenced_names):
            return selection.fitness_format
    return FitnessFormat.ERROR
