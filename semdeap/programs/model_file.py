"""The JSON file format of a `Model`. Reading a file never imports or executes anything that it names."""

import json
import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from semdeap.errors import InputError, pluralize, quote_token
from semdeap.files import open_atomic
from semdeap.primitives.built_in import BUILT_IN_PRIMITIVES
from semdeap.primitives.primitive import Primitive
from semdeap.programs.encoding import Encoding
from semdeap.programs.program import Program

FORMAT_VERSION = 2

# These limits bound the time and memory that a file from an untrusted source can consume.
MAX_FILE_BYTES = 20_000_000
MAX_NODES = 1_000_000  # of one formula, expanded to a tree
MAX_DEPTH = 200  # levels of one formula


class MissingPrimitiveError(InputError):
    """A model file is valid, but calls a user-defined primitive that was not provided."""


class Alternative(NamedTuple):
    """One formula on a model's Pareto front of size and error. Pickled models refer to this class by name.

    Attributes:
        output: The index of the output that the formula computes.
        program: The formula.
        error: Its training error.
    """

    output: int
    program: Program
    error: float


def write_model(model: Any, path: str | os.PathLike[str]) -> None:
    """Write the `Model` `model` to `path` atomically. The keys `formula` and `size` are only for human readers."""
    front = [
        {"output": entry.output, "program": entry.program.text(), "error": entry.error, "size": entry.program.size}
        for entry in model.front
    ]
    content = {
        "format": FORMAT_VERSION,
        "formula": model.formula,
        "size": model.size,
        "target": model.target,
        "columns": model.columns,
        "boolean": model.boolean,
        "program": model.program.text(),
        "primitives": {primitive.name: primitive.arity for primitive in model.primitives},
        "classes": model.classes,
        "encodings": [encoding._asdict() for encoding in model.encodings],
        "front": front,
    }
    with open_atomic(Path(path)) as file:
        file.write(json.dumps(content, indent=2).encode() + b"\n")


def read_model(path: str | os.PathLike[str], primitives: Iterable[Primitive]) -> dict[str, Any]:
    """Read and validate the model file at `path`, and return the keyword arguments of its `Model`.

    Raises:
        InputError: If the file cannot be read or is not a valid model.
        MissingPrimitiveError: If the model calls a user-defined primitive that is not among `primitives`.
    """
    try:
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"it has more than {MAX_FILE_BYTES:,} bytes")
        content = json.loads(Path(path).read_bytes())
        fields = _parse_fields(content)
        user_arities = {str(name): int(arity) for name, arity in content.get("primitives", {}).items()}
        built_in_arities = {name: primitive.arity for name, primitive in BUILT_IN_PRIMITIVES.items()}
        _validate_fields(fields, built_in_arities | user_arities)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError) as error:
        reason = f"the key {error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is not a model that semdeap can read: {reason}") from None

    primitive_by_signature = {(primitive.name, primitive.arity): primitive for primitive in primitives}
    for name, arity in user_arities.items():
        if (name, arity) not in primitive_by_signature:
            raise MissingPrimitiveError(
                f"{path} needs the primitive {quote_token(name)} of {pluralize(arity, 'argument')}, "
                "which is not built in; pass it to Model.load, or to the command as --primitives module:attribute"
            )
    return fields | {"primitives": tuple(primitive_by_signature[signature] for signature in user_arities.items())}


def _parse_fields(content: dict[str, Any]) -> dict[str, Any]:
    """Convert the JSON `content` to the fields of a `Model`, except `primitives`. Older files lack some keys."""
    if content["format"] not in range(1, FORMAT_VERSION + 1):
        raise ValueError(f"its format is {content['format']}, and this version reads formats up to {FORMAT_VERSION}")
    target = content["target"]
    labels = content.get("classes", ())
    return {
        "program": Program.parse(content["program"]),
        "columns": tuple(map(str, content["columns"])),
        "target": tuple(map(str, target)) if isinstance(target, list) else str(target),
        "boolean": bool(content["boolean"]),
        "encodings": tuple(map(_parse_encoding, content.get("encodings", ()))),
        "classes": tuple(label if isinstance(label, int | float) else str(label) for label in labels),
        "front": tuple(map(_parse_front_entry, content.get("front", ()))),
    }


def _parse_encoding(record: dict[str, Any]) -> Encoding:
    """Convert the JSON object `record` to an `Encoding`. A missing key is None."""
    return Encoding._make(None if record.get(key) is None else str(record[key]) for key in Encoding._fields)


def _parse_front_entry(record: dict[str, Any]) -> Alternative:
    """Convert the JSON object `record` to an `Alternative`."""
    return Alternative(int(record["output"]), Program.parse(record["program"]), float(record["error"]))


def _validate_fields(fields: dict[str, Any], arities: dict[str, int]) -> None:
    """Raise `ValueError` unless the model's `fields` are consistent. `arities` holds the permitted functions."""
    input_count = len(fields["encodings"] or fields["columns"])
    for program in (fields["program"], *(entry.program for entry in fields["front"])):
        _validate_program(program, input_count, arities)

    target_count = 1 if isinstance(fields["target"], str) else len(fields["target"])
    class_count = len(fields["classes"])
    output_count = len(fields["program"].outputs)
    expected_output_count = class_count if class_count > 2 else target_count
    if output_count != expected_output_count or class_count == 1 or (class_count and target_count > 1):
        raise ValueError(
            f"its {output_count} outputs do not match its {target_count} targets and {class_count} classes"
        )
    for entry in fields["front"]:
        if entry.output not in range(output_count) or len(entry.program.outputs) > 1:
            raise ValueError(f"each formula in its front must compute one output, from 0 to {output_count - 1}")
    for encoding in fields["encodings"]:
        if encoding.column not in fields["columns"]:
            raise ValueError(f"an encoding refers to the unknown column {quote_token(encoding.column)}")
        if encoding.origin and np.isnat(np.datetime64(encoding.origin)):
            raise ValueError(f"the origin {quote_token(encoding.origin)} of an encoding is not a date")


def _validate_program(program: Program, input_count: int, arities: dict[str, int]) -> None:
    """Raise `ValueError` if `program` is too large, or has a node that is unknown or a non-finite constant.

    The known nodes are the first `input_count` of `x0`, `x1`, …, and the functions in `arities`.
    """
    input_names = {f"x{index}" for index in range(input_count)}
    for name, arguments in program.steps:
        if arguments:
            is_valid = arities.get(name) == len(arguments)
        else:
            is_valid = name in input_names or math.isfinite(float(name))
        if not is_valid:
            raise ValueError(f"its program has the invalid node {quote_token(name)} with {len(arguments)} arguments")
    if not input_count:
        raise ValueError("it has no columns")
    if program.exceeds(MAX_NODES, MAX_DEPTH):
        raise ValueError(f"its program has more than {MAX_NODES:,} nodes or {MAX_DEPTH} levels")
