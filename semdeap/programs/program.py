"""`Program`: an immutable expression graph that does not depend on an engine or a primitive set."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from semdeap.programs.text_format import format_assignments, format_expression, parse_steps


class Step(NamedTuple):
    """One node of a program.

    Attributes:
        name: The name of a function or an input, or the `repr` of a constant.
        arguments: The indices of the steps that compute its arguments. They precede this step.
    """

    name: str
    arguments: tuple[int, ...] = ()


@dataclass(frozen=True)
class Program:
    """A program as a directed acyclic graph.

    Equal subexpressions are stored once, so even the exponentially large trees of SGX have a compact form.

    Attributes:
        steps: The nodes, in topological order.
        outputs: The index in `steps` of each output.
    """

    steps: tuple[Step, ...]
    outputs: tuple[int, ...]

    @classmethod
    def of(cls, steps: Sequence[tuple[str, tuple[int, ...]]], outputs: Sequence[int] = (-1,)) -> Program:
        """Create a program in canonical form: without duplicate or unused steps, and in depth-first postorder.

        Args:
            steps: The name and the argument indices of each node.
            outputs: The index in `steps` of each output. The default is the last step.
        """
        outputs = [index % len(steps) for index in outputs]
        index_by_step: dict[Step, int] = {}
        new_indices: dict[int, int] = {}  # by index in `steps`
        stack = outputs[::-1]
        while stack:
            name, arguments = steps[stack[-1]]
            for argument in arguments:
                if argument not in new_indices:
                    stack.append(argument)
                    break
            else:
                step = Step(name, tuple([new_indices[argument] for argument in arguments]))
                new_indices[stack.pop()] = index_by_step.setdefault(step, len(index_by_step))
        return cls(tuple(index_by_step), tuple([new_indices[index] for index in outputs]))

    @classmethod
    def parse(cls, text: str) -> Program:
        """Parse either of the formats that `Program.text` writes. No part of `text` is executed."""
        return cls.of(*parse_steps(text))

    @classmethod
    def joined(cls, programs: Sequence[Program]) -> Program:
        """Return one program with the outputs of all `programs`, in which their common subexpressions are shared."""
        steps: list[Step] = []
        outputs: list[int] = []
        for program in programs:
            offset = len(steps)
            steps += [Step(name, tuple(offset + index for index in arguments)) for name, arguments in program.steps]
            outputs += [offset + index for index in program.outputs]
        return cls.of(steps, outputs)

    def split(self) -> list[Program]:
        """Return a separate program for each output."""
        if len(self.outputs) == 1:
            return [self]
        return [Program.of(self.steps, [index]) for index in self.outputs]

    @property
    def size(self) -> int:
        """The node count of the expanded tree. With several outputs, shared nodes are counted once instead."""
        if len(self.outputs) > 1:
            return len(self.steps)
        sizes: list[int] = []
        for _, arguments in self.steps:
            sizes.append(1 + sum(map(sizes.__getitem__, arguments)))
        return sizes[self.outputs[0]]

    def exceeds(self, nodes: int, depth: float = math.inf) -> bool:
        """Return whether the expanded tree of any output has more than `nodes` nodes or `depth` levels.

        It stops at the first subtree over a limit, and so is fast even if `size` has a million digits.
        """
        sizes: list[int] = []
        depths: list[int] = []
        for _, arguments in self.steps:
            sizes.append(1 + sum(sizes[index] for index in arguments))
            depths.append(1 + max((depths[index] for index in arguments), default=0))
            if sizes[-1] > nodes or depths[-1] > depth:
                return True
        return False

    def fold[Value](self, combine: Callable[[str, list[Value]], Value]) -> list[Value]:
        """Compute a value for every step as `combine(name, argument_values)`, and return those of the outputs.

        Each intermediate value is released after its last use, which keeps memory small for long programs.
        """
        last_uses: list[int | None] = [None] * len(self.steps)
        for index, step in enumerate(self.steps):
            for argument in step.arguments:
                last_uses[argument] = index
        for index in self.outputs:
            last_uses[index] = None
        values: list[Any] = []
        for index, (name, arguments) in enumerate(self.steps):
            values.append(combine(name, [values[argument] for argument in arguments]))
            for argument in arguments:
                if last_uses[argument] == index:
                    values[argument] = None
        return [values[index] for index in self.outputs]

    def prefix(self) -> Iterator[Step]:
        """Yield the nodes of the first output's expanded tree, in prefix order."""
        stack = [self.steps[self.outputs[0]]]
        while stack:
            step = stack.pop()
            yield step
            stack += [self.steps[index] for index in reversed(step.arguments)]

    def text(self, most_characters: int = 30_000) -> str:
        """Return the program as one expression in DEAP's notation.

        A program that has several outputs, is longer than `most_characters`, or nests too deeply for Python's parser
        is written as one assignment per shared subexpression, followed by a line that lists the outputs.
        """
        if len(self.outputs) == 1:
            expression = format_expression(self.steps, most_characters)
            if expression is not None:
                return expression
        return format_assignments(self.steps, self.outputs)
