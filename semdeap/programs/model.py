"""`Model`: a fitted formula, with the metadata that is needed to apply it to a table."""

import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semdeap.errors import InputError, pluralize, resolve_name
from semdeap.primitives.primitive import Primitive
from semdeap.programs.durations import convert_durations
from semdeap.programs.encoding import Encoding, encode_column
from semdeap.programs.model_file import Alternative, read_model, write_model
from semdeap.programs.notation import format_infix
from semdeap.programs.numeric import evaluate_unprotected, merge_with_built_in, remove_protection
from semdeap.programs.program import Program
from semdeap.programs.python_source import generate_classifier_source, generate_module_source
lazy from semdeap.programs.symbolic import to_latex, to_sympy

_MAX_CLASS_SCORE = 1e300  # scores are clipped to this magnitude, so that their differences do not overflow


@dataclass(frozen=True)
class Model:
    """A fitted formula with the names of its columns. It can predict, and can be exported or saved.

    Attributes:
        program: The formula. Its inputs are named `x0`, `x1`, … in the order of `inputs`.
        columns: The names of the input columns of the training data.
        target: The name of the target column, or a tuple of names for several targets.
        boolean: Whether the model was fitted to a truth table.
        primitives: The user-defined primitives that `program` calls.
        encodings: How each input is computed from its column. It is empty if all columns are numeric.
        classes: The labels of a classifier. With two labels, the formula is the log-odds of the second. With more,
            each label has a formula, and their softmax is the class probabilities.
        front: For each output, the Pareto front: the formulas with a lower error than all smaller ones.
    """

    program: Program
    columns: tuple[str, ...]
    target: str | tuple[str, ...] = "y"
    boolean: bool = False
    primitives: tuple[Primitive, ...] = ()
    encodings: tuple[Encoding, ...] = ()
    classes: tuple[Any, ...] = ()
    front: tuple[Alternative, ...] = ()

    @property
    def targets(self) -> tuple[str, ...]:
        """The names of the target columns."""
        return (self.target,) if isinstance(self.target, str) else self.target

    @property
    def output_names(self) -> list[str]:
        """A description of the quantity that each output of `program` computes."""
        is_zero_one_target = self.boolean and self.classes[1:] in ((1,), ("1",))
        if not self.classes or is_zero_one_target:
            return list(self.targets)
        if len(self.classes) > 2:
            return [f"score of [{self.target} = {label}]" for label in self.classes]
        positive_class = f"[{self.target} = {self.classes[1]}]"
        return [positive_class if self.boolean else f"log-odds of {positive_class}"]

    @property
    def inputs(self) -> dict[str, Encoding]:
        """The encoding of each input, by its name in `program`."""
        encodings = self.encodings or map(Encoding, self.columns)
        return {f"x{index}": encoding for index, encoding in enumerate(encodings)}

    @property
    def names(self) -> dict[str, str]:
        """The name of each input in the printed formula, by its name in `program`."""
        return {name: encoding.name for name, encoding in self.inputs.items()}

    @property
    def used(self) -> list[str]:
        """The names of the columns that the formula depends on."""
        step_names = {step.name for step in self.program.steps}
        return list(dict.fromkeys(encoding.column for name, encoding in self.inputs.items() if name in step_names))

    @property
    def formula(self) -> str:
        """The formula in infix notation, with one line per output."""
        return "\n".join(format_infix(self.program, self.names, merge_with_built_in(self.primitives)))

    @property
    def size(self) -> int:
        """The number of operators, inputs and constants in the printed formula."""
        return sum(program.size for program in self.program.split())

    @property
    def shortest(self) -> int:
        """The smallest `size` that `at_most` accepts."""
        return max(min(program.size for program in candidates) for candidates in self._list_candidates())

    def _list_candidates(self) -> list[list[Program]]:
        """Return the formulas on the front of each output, or the output's current formula if it has no front."""
        return [
            [entry.program for entry in self.front if entry.output == output] or [program]
            for output, program in enumerate(self.program.split())
        ]

    def at_most(self, size: int) -> Model:
        """Return a model that uses, for each output, the most accurate formula on `front` with up to `size` nodes."""
        if size < self.shortest:
            raise InputError(f"the model's shortest formula has {pluralize(self.shortest, 'node')}")
        programs = []
        for candidates in self._list_candidates():
            eligible = [program for program in candidates if program.size <= size]
            programs.append(max(eligible, key=lambda program: program.size))  # on a front, larger is more accurate
        return replace(self, program=Program.joined(programs))

    def _should_match_by_name(self, labels: list[Any]) -> bool:
        """Return whether data with the column `labels` is matched to `columns` by name rather than by position."""
        if not any(isinstance(label, str) for label in labels):
            return False
        has_default_names = self.columns == tuple(f"x{index}" for index in range(len(self.columns)))
        return not (has_default_names and set(labels).isdisjoint(self.columns))

    def _select_columns(self, X: Any) -> tuple[dict[str, Any], tuple[int, ...]]:
        """Return the columns of `X` that the formula uses, by name, and the shape of one column."""
        labels = list(X) if isinstance(X, Mapping) else list(getattr(X, "columns", ()))
        if self._should_match_by_name(labels):
            columns = {}
            for name in self.used:
                label = name if name in labels else resolve_name(name, map(str, labels), "column")
                columns[name] = X[label]
            return columns, np.shape(X[labels[0]])
        array = np.asarray(convert_durations(X), object if self.encodings else float)
        if array.shape[-1:] != (len(self.columns),):
            raise InputError(f"X needs {pluralize(len(self.columns), 'column')}, but its shape is {array.shape}")
        return {name: array[..., self.columns.index(name)] for name in self.used}, array.shape[:-1]

    def outputs(self, X: Any) -> NDArray[np.float64]:
        """Return the value of the formula on each row of `X`, with one column per output if there are several.

        Where the formula is undefined or overflows, the value is NaN and a `RuntimeWarning` is issued. `X` is as in
        `predict`.
        """
        columns, shape = self._select_columns(X)
        inputs: dict[str, NDArray[np.float64]] = {}
        for column, cells in columns.items():
            encodings = {name: encoding for name, encoding in self.inputs.items() if encoding.column == column}
            inputs |= dict(zip(encodings, encode_column(list(encodings.values()), cells), strict=True))
        # A constant formula uses no column, but needs an input that defines the shape of its output.
        outputs = evaluate_unprotected(self.program, inputs or {"x0": np.zeros(shape)}, self.primitives)
        is_undefined = np.isnan(outputs).any(axis=tuple(range(len(shape), outputs.ndim)))
        for values in inputs.values():
            is_undefined = is_undefined & ~np.isnan(values)  # NaN from a missing input needs no warning
        if is_undefined.any():
            rows = pluralize(int(is_undefined.sum()), "row")
            warnings.warn(f"the formula is undefined on {rows}, where it gives nan", RuntimeWarning, stacklevel=2)
        return outputs

    def compute_probabilities(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """Convert the `scores` that `outputs` returns to class probabilities, with shape (rows, classes)."""
        if self.boolean:
            return np.stack([1 - scores, scores], axis=-1)
        if len(self.classes) == 2:
            scores = np.stack([np.zeros_like(scores), scores], axis=-1)
        scores = np.clip(scores, -_MAX_CLASS_SCORE, _MAX_CLASS_SCORE)
        exponentials = np.exp(scores - scores.max(axis=-1, keepdims=True))
        return exponentials / exponentials.sum(axis=-1, keepdims=True)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the class probabilities for `X`, with shape (rows, classes): NaN where a formula is undefined."""
        if not self.classes:
            raise InputError("the model predicts numbers, so it has no class probabilities")
        return self.compute_probabilities(self.outputs(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the value of the formula, or the most probable class, for each row of `X`.

        Where the formula is undefined, the value is NaN and the class is None.

        Args:
            X: A DataFrame or a dict, whose columns are matched by name, or an array with `columns` in order.
        """
        if not self.classes:
            return self.outputs(X)
        probabilities = self.predict_proba(X)
        labels = np.array(self.classes)[probabilities.argmax(axis=-1)]
        is_undefined = np.isnan(probabilities).any(axis=-1)
        return np.where(is_undefined, np.array(None), labels) if is_undefined.any() else labels

    def _get_unprotected_primitives(self) -> dict[str, Primitive]:
        """Return the unprotected form of every primitive that the formula may call, by name."""
        return {name: remove_protection(primitive) for name, primitive in merge_with_built_in(self.primitives).items()}

    def to_sympy(self, protected: bool = False) -> Any:
        """Return the formula as a SymPy expression in real symbols, or a list of expressions for several outputs.

        Args:
            protected: Whether `log`, `sqrt` and real powers take the absolute value, as in genetic programming.
        """
        primitives = merge_with_built_in(self.primitives) if protected else self._get_unprotected_primitives()
        expressions = to_sympy(self.program, self.names, primitives, boolean=self.boolean)
        return expressions[0] if len(expressions) == 1 else expressions

    def to_latex(self) -> str:
        """Return the formula as LaTeX source for a math environment."""
        symbol_names = {
            name: encoding.name if encoding.name == encoding.column else f"[{encoding.name}]"
            for name, encoding in self.inputs.items()
        }
        return to_latex(self.program, symbol_names, self._get_unprotected_primitives(), boolean=self.boolean)

    def to_python(self) -> str:
        """Return the source of a module that depends only on NumPy, with a function `formula` of all `columns`.

        For a classifier, the module also has a function `predict`.
        """
        source = generate_module_source(self.program, self.columns, self.inputs, self._get_unprotected_primitives())
        if self.classes:
            source += generate_classifier_source(self.classes)
        return source

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to `path` as JSON."""
        write_model(self, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str], primitives: Iterable[Primitive] = ()) -> Model:
        """Read the model file at `path`. It only names user-defined primitives, so pass them in `primitives`."""
        return cls(**read_model(path, primitives))
