"""The exception for invalid input, and helpers for messages to the user."""

import difflib
import sys
from collections.abc import Iterable

MAX_QUOTED_LENGTH = 80  # characters of an invalid value that an error message shows
_MAX_TOKEN_LENGTH = 40  # characters of a name or a table cell that a message shows

_LONG_NAME_LENGTH = 12  # characters from which a name may contain two typing errors instead of one
_MIN_ABBREVIATION_LENGTH = 3  # characters; a shorter prefix would match unrelated names
_MAX_NAME_LENGTH = 100  # characters of an unknown name that are compared and quoted
_MAX_LISTED_NAMES = 40  # in one error message


class InputError(ValueError):
    """Raised for invalid arguments, parameter files or data. The command line prints it without a traceback."""


def find_similar_name(name: str, candidates: Iterable[str]) -> str | None:
    """Return the candidate that `name` most probably misspells or abbreviates, or None if there is none.

    A misspelling differs by one typing error, or by two in a long name. An abbreviation is a prefix or suffix.
    """
    max_typing_errors = 1 if len(name) < _LONG_NAME_LENGTH else 2
    max_unmatched_count = 2 * max_typing_errors  # a substitution leaves one character unmatched in both strings
    similarities = {}
    for candidate in candidates:
        matcher = difflib.SequenceMatcher(None, name, candidate)
        match_count = sum(block.size for block in matcher.get_matching_blocks())
        unmatched_count = len(name) + len(candidate) - 2 * match_count
        is_misspelling = unmatched_count <= min(max_unmatched_count, 2 * match_count)
        is_abbreviation = len(name) >= _MIN_ABBREVIATION_LENGTH and (
            candidate.startswith(name) or candidate.endswith(name)
        )
        if is_misspelling or is_abbreviation:
            similarities[candidate] = matcher.ratio()
    return max(similarities, key=lambda candidate: (similarities[candidate], candidate), default=None)


def resolve_name(name: object, valid_names: Iterable[str], category: str, hint: str = "") -> str:
    """Return the element of `valid_names` that equals `name`, ignoring letter case and surrounding whitespace.

    Args:
        name: The name to look up.
        valid_names: The names in their canonical spellings.
        category: What the name denotes, such as "column", for the error message.
        hint: The end of the error message if no valid name is similar. By default the valid names are listed.

    Raises:
        InputError: If `name` is not in `valid_names`.
    """
    spellings = {spelling.casefold(): spelling for spelling in valid_names}
    normalized_name = str(name).strip().casefold()
    if normalized_name in spellings:
        return spellings[normalized_name]
    similar_name = find_similar_name(normalized_name[:_MAX_NAME_LENGTH], spellings)
    if similar_name is not None:
        hint = f"did you mean '{spellings[similar_name]}'?"
    elif not hint:
        hint = "valid names are " + ", ".join(list(spellings.values())[:_MAX_LISTED_NAMES])
        if len(spellings) > _MAX_LISTED_NAMES:
            hint += f" and {len(spellings) - _MAX_LISTED_NAMES:,} more"
    raise InputError(f"unknown {category} '{str(name)[:_MAX_NAME_LENGTH]}'; {hint}")


def print_notice(message: str) -> None:
    """Print `message` to stderr, so that it stays separate from the results on stdout."""
    print(f"semdeap: {message}", file=sys.stderr)


def pluralize(count: int, noun: str) -> str:
    """Return `count` followed by `noun` in the matching number, as in "1 row" and "2,000 rows"."""
    suffix = "" if count == 1 else "s"
    return f"{count:,} {noun}{suffix}"


def quote_token(token: object) -> str:
    """Return a name or a table cell in quotes for a message, truncated to `_MAX_TOKEN_LENGTH` characters."""
    return f"'{str(token)[:_MAX_TOKEN_LENGTH]}'"
