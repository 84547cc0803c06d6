"""Export of a program as the source code of a Python module that depends only on NumPy."""

import inspect
import keyword
import re
import textwrap
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from semdeap.primitives.primitive import Primitive
from semdeap.programs.encoding import Encoding, generate_conversion_source
from semdeap.programs.program import Program

_IMPORT_STATEMENTS = {"math": "import math", "np": "import numpy as np", "numpy": "import numpy"}  # by global name
_RESERVED_NAMES = ("np", "str")  # globals that a parameter of the generated `formula` must not shadow


def _is_valid_parameter_name(name: str) -> bool:
    """Return whether `name` can be a parameter of the generated `formula`, whose locals start with an underscore."""
    return (
        name.isidentifier()
        and unicodedata.normalize("NFKC", name) == name  # Python normalizes identifiers
        and not keyword.iskeyword(name)
        and name not in _RESERVED_NAMES
        and not name.startswith("_")
    )


def _choose_parameter_names(columns: Sequence[str]) -> list[str]:
    """Return a distinct parameter name for each of `columns`: the column's name if valid, or else `_x<index>`."""
    parameters: list[str] = []
    for index, column in enumerate(columns):
        is_usable = _is_valid_parameter_name(column) and column not in parameters
        parameters.append(column if is_usable else f"_x{index}")
    return parameters


def _extract_function_source(primitive: Primitive) -> str | None:
    """Return the `def` of a user's `primitive`, or None if it is unavailable or needs more than `math` and NumPy."""
    function = getattr(primitive.function, "py_func", primitive.function)  # unwraps a Numba dispatcher
    try:
        source = textwrap.dedent(inspect.getsource(function))
        references = inspect.getclosurevars(function)
    except OSError, TypeError:
        return None
    definition = re.search(rf"^def {re.escape(function.__name__)}\b", source, re.MULTILINE)  # skips decorators
    if not definition or references.nonlocals or not references.globals.keys() <= _IMPORT_STATEMENTS.keys():
        return None
    return source[definition.start() :].replace(function.__name__, primitive.name, 1)


def _generate_primitive_source(primitive: Primitive) -> str:
    """Return source code that defines `primitive` on arrays, under its name with a leading underscore."""
    header = f"def _{primitive.name}({primitive.parameters}):\n    return "
    if primitive.numpy:
        return f"{header}{primitive.numpy}\n"
    scalar_source = _extract_function_source(primitive) or f"# Define or import your function {primitive.name} here.\n"
    return f"{scalar_source}\n\n{header}np.vectorize({primitive.name}, otypes=[float])({primitive.parameters})\n"


def _generate_formula_body(
    program: Program, inputs: Mapping[str, Encoding], parameters: Mapping[str, str]
) -> list[str]:
    """Return the lines of the function that evaluates `program`.

    Args:
        program: The program to evaluate, with one assignment per call.
        inputs: The encoding of each input, by its name in `program`.
        parameters: The name of the function's parameter for each column.
    """
    input_variables: dict[str, str] = {}
    input_expressions = []
    for index, (name, encoding) in enumerate(inputs.items()):
        parameter = parameters[encoding.column]
        expression = encoding.generate_source(parameter, inputs.values())
        input_variables[name] = parameter if expression == parameter else f"_input{index}"
        input_expressions.append(expression)

    assignments: list[str] = []

    def emit_step(name: str, arguments: list[str]) -> str:
        if not arguments:
            return input_variables.get(name) or repr(float(name))
        variable = f"_t{len(assignments)}"
        assignments.append(f"{variable} = _{name}({', '.join(arguments)})")
        return variable

    # Adding zeros broadcasts a constant output to the shape of the inputs.
    first_input = next(iter(input_variables.values()))
    outputs = [f"{output} + np.zeros({first_input}.shape)" for output in program.fold(emit_step)]
    result = outputs[0] if len(outputs) == 1 else f"np.stack([{', '.join(outputs)}], axis=-1)"
    arrays = f"(np.asarray(_values, np.float64) for _values in [{', '.join(input_expressions)}])"
    return [
        f"{', '.join(input_variables.values())}, = np.broadcast_arrays(*{arrays})",
        "with np.errstate(all='ignore'):",
        *(f"    {assignment}" for assignment in assignments),
        f"    _y = {result}",
        "return np.where(np.isfinite(_y), _y, np.nan)[()]",
    ]


def _format_function(signature: str, body: Sequence[str]) -> str:
    """Return the definition of a function with `signature` and the unindented lines `body`."""
    return f"def {signature}:\n" + "".join(f"    {line}\n" for line in body)


def generate_module_source(
    program: Program, columns: Sequence[str], inputs: Mapping[str, Encoding], primitives: Mapping[str, Primitive]
) -> str:
    """Return a module whose function `formula` evaluates `program` on scalars or arrays.

    A column name that is not a valid identifier appears only as a string literal, so it cannot inject code.

    Args:
        program: The program to export.
        columns: The column names, in the order of the parameters of `formula`.
        inputs: The encoding of each input, by its name in `program`.
        primitives: The functions that `program` calls, by name.
    """
    parameters = _choose_parameter_names(columns)
    body = _generate_formula_body(program, inputs, {column: parameters[columns.index(column)] for column in columns})
    function_names = dict.fromkeys(step.name for step in program.steps if step.arguments)
    definitions = generate_conversion_source(inputs.values())
    definitions += [_generate_primitive_source(primitives[name]) for name in function_names]
    code = "".join(definitions + body)
    imports = [statement for name, statement in _IMPORT_STATEMENTS.items() if re.search(rf"\b{name}\.", code)]
    header = "\n".join([*imports, "", f"COLUMNS = {list(columns)!a}  # the arguments of formula, in order", ""])
    return "\n\n".join([header, *definitions, _format_function(f"formula({', '.join(parameters)})", body)])


def generate_classifier_source(classes: Sequence[Any]) -> str:
    """Return a function `predict` that maps scores to `classes`, to append to `generate_module_source`'s result."""
    if len(classes) > 2:
        class_index = "np.argmax(scores, axis=-1)"
        is_undefined = "np.isnan(scores).any(axis=-1)"
    else:
        class_index = "1 * (scores > 0)"
        is_undefined = "np.isnan(scores)"
    body = [
        "scores = formula(*columns)",
        f"labels = np.array(CLASSES)[{class_index}]",
        f"is_undefined = {is_undefined}",
        "return np.where(is_undefined, None, labels) if is_undefined.any() else labels",
    ]
    return f"\n\nCLASSES = {list(classes)!a}\n\n\n" + _format_function("predict(*columns)", body)
