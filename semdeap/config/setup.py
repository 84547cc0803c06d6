"""Setups: the search algorithms that an experiment compares, with their settings."""

from dataclasses import dataclass, field
from typing import Any

from semdeap.config.selection_inputs import FitnessFormat
from semdeap.config.settings import Settings
from semdeap.operators.base import Operator, OperatorConfig
from semdeap.operators.registry import OPERATORS, PLUGIN_OPERATOR
from semdeap.operators.shared_settings import Rules
from semdeap.plugins import Plugin
from semdeap.primitives.primitive import Primitive
from semdeap.primitives.recognition import has_inverse

FIT = "FIT"  # the name of the setup that runs the solver


def load_plugin_primitive(plugin: Plugin) -> Primitive:
    """Return the primitive that `plugin` names. The arity of a plain function is its number of required parameters."""
    function = plugin.load_object()
    if isinstance(function, Primitive):
        return function
    arity = getattr(function, "nin", 0)  # a NumPy ufunc declares its arity
    if not arity:
        arity = sum(parameter.default is parameter.empty for parameter in plugin.get_parameters().values())
    return Primitive(function, arity, name=plugin.name)


@dataclass(frozen=True)
class SetupOperator:
    """A configured operator in the mix of a setup.

    Attributes:
        name: The operator's name in parameter files.
        probability: The probability that breeding selects this operator.
        parent_count: The number of parents of one application.
        configuration: The operator's rules and options.
        plugin: The user's code, or None for a built-in operator.
    """

    name: str
    probability: float
    parent_count: int
    configuration: OperatorConfig
    plugin: Plugin | None = None

    @property
    def operator(self) -> Operator:
        """The operator's record, which is `PLUGIN_OPERATOR` for a DEAP-style function or class."""
        if self.plugin is None:
            return OPERATORS[self.name]
        plugin_object = self.plugin.load_object()
        return plugin_object if isinstance(plugin_object, Operator) else PLUGIN_OPERATOR

    @property
    def function_plugin(self) -> Plugin | None:
        """`plugin` if it is a DEAP-style function or class; None for a kernel or a built-in operator."""
        return self.plugin if self.operator is PLUGIN_OPERATOR else None

    @property
    def rules(self) -> Rules:
        """The shared operator settings, with this operator's overrides applied."""
        return self.configuration.rules

    @property
    def needs_library(self) -> bool:
        """Whether the operator may search the library. A function plugin may if it has a `toolbox` parameter."""
        if self.function_plugin:
            return "toolbox" in self.function_plugin.get_parameters()
        return self.operator.uses_library

    @property
    def may_invert(self) -> bool:
        """Whether the operator may compute desired semantics, which requires the inverses of primitives."""
        return "inverse" in self.operator.required_roles or (self.function_plugin is not None and self.needs_library)

    def to_parameters(self) -> dict[str, Any]:
        """Return the operator's probability, plugin and configuration, by parameter key."""
        parameters: dict[str, Any] = {f"mix.{self.name}": self.probability}
        if self.plugin:
            parameters[f"operators.{self.name}"] = self.plugin.get_description()
        for key, value in self.operator.get_values(self.configuration).items():
            parameters[f"{self.name}.{key}"] = value
        return parameters


@dataclass(frozen=True)
class Setup:
    """A search algorithm with its settings: genetic programming, the solver, or a scikit-learn estimator.

    Attributes:
        name: Identifies the setup in results, and contributes to the seeds of its runs.
        mix: The operators of genetic programming. It is empty for the solver and for an estimator.
        settings: The settings of every run.
        varied_parameters: The values that `vary` assigned to this setup, formatted as in `name`.
        explicit_parameters: The values that the setup's definition sets, by parameter key.
        estimator: The estimator's class, with its arguments as options.
        size_attribute: The attribute in which the fitted estimator stores its node count.
    """

    name: str
    mix: tuple[SetupOperator, ...]
    settings: Settings
    varied_parameters: dict[str, Any] = field(default_factory=dict)
    explicit_parameters: dict[str, Any] = field(default_factory=dict)
    estimator: Plugin | None = None
    size_attribute: str = ""

    def list_plugins(self) -> list[Plugin]:
        """Return every plugin that the runs of this setup call."""
        settings = self.settings
        components: list[str | Plugin | None] = [settings.fitness, self.estimator]
        if not self.estimator:
            components += [*settings.real_primitives, *settings.boolean_primitives]
        if self.mix:
            components += [settings.selection, settings.survival, settings.initialization, *settings.statistics]
            components += [operator.plugin for operator in self.mix]
        return [component for component in components if isinstance(component, Plugin)]

    def uses_numerical_inverse(self) -> bool:
        """Return whether an operator may invert a plugin primitive that defines no inverse."""
        if not any(operator.may_invert for operator in self.mix):
            return False
        plugins = [primitive for primitive in self.settings.real_primitives if isinstance(primitive, Plugin)]
        return not all(has_inverse(load_plugin_primitive(plugin)) for plugin in plugins)

    def to_parameters(self) -> dict[str, Any]:
        """Return everything that determines the runs of this setup, by parameter key.

        Results directories store these keys and values, and compare them when a sweep is resumed.
        """
        parameters = self.settings.to_parameters()
        selection_format = self.settings.selection_format
        if selection_format is not FitnessFormat.ERROR:
            parameters["selection"] += f", given {selection_format.value}"  # a stored format
        if self.estimator:
            parameters["operators.search"] = f"{self.estimator.get_description()} {self.size_attribute}"
        elif not self.mix:
            parameters["operators.search"] = FIT
        elif self.uses_numerical_inverse():
            parameters["operators.inverses"] = "numerical"
        for operator in self.mix:
            parameters |= operator.to_parameters()
        return parameters
