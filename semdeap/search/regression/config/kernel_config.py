"""The base class of the configuration sections that kernels read."""

import inspect
from typing import Any, ClassVar, Self, cast

from semdeap.jit.struct import Struct


class KernelConfig:
    """A frozen dataclass of scalars and nested sections, with a `Struct` class of the same fields.

    A kernel parameter or `Struct` field is annotated with the section's class, and receives `section.to_struct()`.
    """

    _struct_class: ClassVar[type[Struct]]
    _numba_type_: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        namespace = {"__module__": cls.__module__, "__annotations__": inspect.get_annotations(cls)}
        cls._struct_class = type(cls.__name__, (Struct,), namespace)
        cls._numba_type_ = cls._struct_class._numba_type_

    def to_struct(self) -> Self:
        """Return a copy of this section that can be passed to kernels."""
        fields = {
            name: value.to_struct() if isinstance(value, KernelConfig) else value for name, value in vars(self).items()
        }
        return cast(Self, self._struct_class(**fields))
