"""Reads and writes `subgoals.json`, which holds the best subgoal of every problem."""

import json
from pathlib import Path

import numpy as np

from semdeap.errors import InputError
from semdeap.files import open_atomic
from semdeap.problems.arrays import Array

SUBGOALS_FILE = "subgoals.json"
FORMAT_VERSION = 1


def read_subgoals(path: Path) -> dict[str, Array]:
    """Return the subgoals in the file `path` by problem name, each of shape (case_count,)."""
    try:
        content = json.loads(path.read_bytes())
        if content["format"] > FORMAT_VERSION:
            raise ValueError(f"format {content['format']} needs a later semdeap")
        return {name: np.array(values, float, ndmin=1) for name, values in content["subgoals"].items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is not a readable file of subgoals: {error}") from None


def write_subgoals(path: Path, subgoals: dict[str, Array]) -> None:
    """Atomically replace the file `path` with `subgoals`, sorted by problem name."""
    content = {"format": FORMAT_VERSION, "subgoals": {name: subgoals[name].tolist() for name in sorted(subgoals)}}
    with open_atomic(path) as file:
        file.write(json.dumps(content).encode())
