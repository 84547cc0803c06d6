"""Reference definitions of the thesis's 39 problems, and a program evaluator, that share no code with semdeap."""

import ast
import itertools
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy import cos, log, sin, sqrt

UNIVARIATE_RANGE = (-1, 1)
BIVARIATE_RANGE = (0.01, 0.99)
TOLERANCE = 1.11e-15  # a smaller error on one case counts as 0
MAX_CASE_ERROR = 1e15  # replaces NaN or a larger error on one case

# The target function and the range of each input, by problem name (thesis, Table 4.1).
REGRESSION: dict[str, tuple[Any, tuple[float, float]]] = {
    "F01": (lambda x: x**3 + x**2 + x, UNIVARIATE_RANGE),
    "F02": (lambda x: x**4 + x**3 + x**2 + x, UNIVARIATE_RANGE),
    "F03": (lambda x: x**5 + x**4 + x**3 + x**2 + x, UNIVARIATE_RANGE),
    "F04": (lambda x: x**6 + x**5 + x**4 + x**3 + x**2 + x, UNIVARIATE_RANGE),
    "F05": (lambda x: sin(x**2) * cos(x) - 1, UNIVARIATE_RANGE),
    "F06": (lambda x: sin(x) + sin(x + x**2), UNIVARIATE_RANGE),
    "F07": (lambda x: log(x + 1) + log(x**2 + 1), (0, 2)),
    "F08": (lambda x: sqrt(x), (0, 4)),
    "F09": (lambda x, y: sin(x) + sin(y**2), BIVARIATE_RANGE),
    "F10": (lambda x, y: 2 * sin(x) * cos(y), BIVARIATE_RANGE),
    "F11": (lambda x, y: x**y, BIVARIATE_RANGE),
    "F12": (lambda x, y: x**4 - x**3 + y**2 / 2 - y, BIVARIATE_RANGE),
    "P1": (lambda x: x**6 - 2 * x**4 + x**2, UNIVARIATE_RANGE),
    "P2": (lambda x: x**7 - 2 * x**6 + x**5 - x**4 + x**3 - 2 * x**2 + x, UNIVARIATE_RANGE),
    "P3": (lambda x: sum(x**k for k in range(9, 0, -1)), UNIVARIATE_RANGE),
    "R0": (lambda x: (x - 1) / (x**2 + 1), UNIVARIATE_RANGE),
    "R1": (lambda x: (x + 1) ** 3 / (x**2 - x + 1), UNIVARIATE_RANGE),
    "R2": (lambda x: (x**5 - 3 * x**3 + 1) / (x**2 + 1), UNIVARIATE_RANGE),
    "R3": (lambda x: (x**6 + x**5) / (x**4 + x**3 + x**2 + x + 1), UNIVARIATE_RANGE),
}

FUNCTIONS: dict[str, Any] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "sin": sin,
    "cos": cos,
    "exp": np.exp,
    "div": lambda a, b: np.where(b == 0, 1.0, np.divide(a, b)),
    "log": lambda a: np.where(a == 0, 0.0, log(np.abs(a))),
    "and_": np.logical_and,
    "or_": np.logical_or,
    "not_": np.logical_not,
    "if_": np.where,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
}


def decode_integer(bits: Any) -> int:
    """Return the integer with these `bits`, least significant first."""
    return sum(int(bit) << position for position, bit in enumerate(bits))


def compute_boolean_target(family: str, bits: Any) -> bool:
    """Return the output on `bits` of even parity ("PAR"), majority ("MAJ"), a comparator ("CMP") or a multiplexer."""
    bit_count = len(bits)
    if family == "PAR":
        return sum(bits) % 2 == 0
    if family == "MAJ":
        return sum(bits) > bit_count / 2
    if family == "CMP":
        return decode_integer(bits[: bit_count // 2]) > decode_integer(bits[bit_count // 2 :])
    address_bit_count = {6: 2, 11: 3}[bit_count]
    return bool(bits[address_bit_count + decode_integer(bits[:address_bit_count])])


def generate_cases(problem: str, test: bool = False) -> tuple[dict[str, Any], Any]:
    """Return the input columns by name, and the target, of the training set of `problem` or of its `test` set."""
    if problem in REGRESSION:
        function, (low, high) = REGRESSION[problem]
        if function.__code__.co_argcount == 1:
            inputs = {"x": np.linspace(low, high, 200 if test else 20)}
        else:
            axis = np.linspace(low, high, 100 if test else 10)
            x, y = np.meshgrid(axis, axis)
            inputs = {"x": x.ravel(), "y": y.ravel()}
        return inputs, function(*inputs.values())
    family, bit_count = re.findall(r"(PAR|MUX|MAJ|CMP)(\d+)", problem)[0]
    rows = np.array(list(itertools.product([False, True], repeat=int(bit_count))))
    inputs = {f"b{index}": column for index, column in enumerate(rows.T)}
    return inputs, np.array([compute_boolean_target(family, row) for row in rows])


def evaluate_program(program: str, inputs: dict[str, Any], results_directory: str | Path = ".") -> Any:
    """Evaluate `program`, a cell of runs.csv, on `inputs`. The cell may name a file under `results_directory`."""
    if program.startswith("programs/"):
        program = (Path(results_directory) / program).read_text()
    variables = dict(inputs)

    def evaluate_node(node: Any) -> Any:
        if hasattr(node, "func"):
            return FUNCTIONS[node.func.id](*map(evaluate_node, node.args))
        return variables[node.id] if isinstance(node, ast.Name) else np.float64(ast.literal_eval(node))

    statement: Any
    with np.errstate(all="ignore"):
        for statement in ast.parse(program).body:
            result = evaluate_node(statement.value)
            if hasattr(statement, "targets"):
                variables[statement.targets[0].id] = result
    return result


def compute_error(program: str, problem: str, results_directory: str | Path = ".") -> float:
    """Return the Manhattan error of `program`, a cell of runs.csv, on the training set of `problem`."""
    inputs, target = generate_cases(problem)
    errors = np.abs(np.asarray(evaluate_program(program, inputs, results_directory), float) - target)
    return np.where(errors < MAX_CASE_ERROR, np.where(errors < TOLERANCE, 0, errors), MAX_CASE_ERROR).sum()
