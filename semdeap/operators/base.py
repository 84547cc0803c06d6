"""The record that describes an operator, and the base class that runs one on an engine."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from semdeap.engine.engine import Engine
from semdeap.jit.arrays import Array
from semdeap.jit.kernel import load_kernels
from semdeap.operators.shared_settings import RULE_FIELDS, Rules
from semdeap.settings_schema import Field, get_key_fields


class OperatorConfig(NamedTuple):
    """The settings of one operator in one setup.

    Attributes:
        rules: The settings that operators share.
        options: The operator's specific options, or None if it has none.
    """

    rules: Rules
    options: Any = None


class BoundOperator:
    """An operator bound to the engine of one run. Subclasses add state or batching.

    Attributes:
        engine: The engine that stores the parents and the children.
        kernel: The operator's kernel.
        rules: The shared settings.
        options: The operator's specific options, or None.
        discarded_count: The number of programs that the operator has evaluated but not returned as children.
    """

    discarded_count = 0

    def __init__(self, engine: Engine, configuration: OperatorConfig, kernel: Callable[..., Any] | None = None) -> None:
        self.engine = engine
        self.kernel = kernel
        self.rules = configuration.rules
        self.options = configuration.options

    def __call__(self, parents: Array) -> Array:
        """Return the root of one child for each root in `parents`. A crossover takes consecutive pairs.

        A child is its unchanged parent if the operator fails to produce a valid one.
        """
        children = np.empty_like(parents)
        discarded_count = self.run_kernel(self.kernel, parents, children)
        if discarded_count:
            self.discarded_count += discarded_count
        return children

    def compile_kernels(self) -> None:
        """Compile the operator's kernels now rather than on first use."""
        load_kernels(self.kernel)

    def run_kernel(self, kernel: Any, parents: Array, children: Array) -> Any:
        """Call `kernel` with the operator's settings to fill `children`, and return the kernel's result."""
        settings = (self.rules,) if self.options is None else (self.rules, self.options)
        return self.engine.call_kernel(kernel, self.engine.workspace, *settings, parents, children)

    def count_dropped_child(self, *, is_parent: bool) -> None:
        """Add a child that exceeded the population size to `discarded_count`, if the kernel evaluated it.

        Args:
            is_parent: Whether the child is an unchanged copy of its parent.
        """

    def next_generation(self, progress: float) -> None:
        """Update adaptive state before a generation. `progress` increases from 0 to 1 over a run."""


@dataclass(frozen=True)
class Operator:
    """The description of an operator, from which its setup name, keys, toolbox entry and listing are derived.

    Attributes:
        kernel: Takes `(workspace, rules, options, parents, children)`, without `options` if the operator has none.
            It may return the number of programs that it evaluated and discarded.
        parent_count: The number of parents, which is also the number of children.
        summary: The description in `semdeap list`.
        rule_keys: The keys of the `Rules` fields that the operator reads.
        default_options: The operator's specific options, as a `NamedTuple` whose fields are annotated with a `Key`.
            If it has a method `validate`, `create_config` calls it.
        rule_overrides: The operator's defaults for `Rules` fields, by key. They override a value set for all operators.
        required_roles: The primitive functions that it needs, of "inverse", "other_inverse" and "slope".
        uses_library: Whether it searches the subtree library.
        library_limit: The number of shallowest library entries that it reads, or 0 for all.
        uses_target: Whether it reads the target.
        multi_output_kernel: The kernel that varies all outputs of a multi-output program at once, if there is one.
            Its `children` are initialized to copies of `parents`.
        bound_class: The class that runs the operator.
        real_only_keys: The keys in `fields` that have no effect on a Boolean problem.
        boolean_only_keys: The keys in `fields` that have no effect on a real-valued problem.
    """

    kernel: Callable[..., Any] | None
    parent_count: int
    summary: str
    rule_keys: tuple[str, ...] = ()
    default_options: Any = None
    rule_overrides: Mapping[str, Any] = field(default_factory=dict)
    required_roles: tuple[str, ...] = ()
    uses_library: bool = False
    library_limit: int = 0
    uses_target: bool = False
    multi_output_kernel: Callable[..., Any] | None = None
    bound_class: type[BoundOperator] = BoundOperator
    real_only_keys: tuple[str, ...] = ()
    boolean_only_keys: tuple[str, ...] = ()

    @functools.cached_property
    def option_fields(self) -> dict[str, Field]:
        """The fields of `default_options`, by key."""
        if self.default_options is None:
            return {}
        return get_key_fields(type(self.default_options))

    @functools.cached_property
    def fields(self) -> dict[str, Field]:
        """The fields of all settings that the operator reads, by key."""
        rule_fields = {key: rule_field for key, rule_field in RULE_FIELDS.items() if key in self.rule_keys}
        return rule_fields | self.option_fields

    def create_config(self, values: Mapping[str, Any] | None = None) -> OperatorConfig:
        """Return the operator's default settings, overridden by `values`.

        Args:
            values: Values by key, each already validated against its field. Other keys are ignored.

        Raises:
            InputError: If the values contradict each other.
        """
        values = {**self.rule_overrides, **(values or {})}
        rules = Rules(**_map_keys_to_field_names(values, RULE_FIELDS))
        rules.validate()
        if self.default_options is None:
            return OperatorConfig(rules)
        options = self.default_options._replace(**_map_keys_to_field_names(values, self.option_fields))
        if callable(getattr(options, "validate", None)):  # a user's operator may have a keyword of that name
            options.validate()
        return OperatorConfig(rules, options)

    def get_values(self, configuration: OperatorConfig) -> dict[str, Any]:
        """Return the value in `configuration` of each of `fields`, by key."""
        values = {}
        for key, setting_field in self.fields.items():
            settings = configuration.options if key in self.option_fields else configuration.rules
            values[key] = getattr(settings, setting_field.name)
        return values

    def bind_to_engine(self, engine: Engine, configuration: OperatorConfig) -> BoundOperator:
        """Link the primitive functions that the operator needs, and return it bound to `engine`."""
        engine.link_roles(*self.required_roles)
        return self.bound_class(engine, configuration, self.kernel)


def _map_keys_to_field_names(values: Mapping[str, Any], fields: Mapping[str, Field]) -> dict[str, Any]:
    """Return the `values` whose keys are in `fields`, indexed by field name."""
    return {fields[key].name: value for key, value in values.items() if key in fields}
