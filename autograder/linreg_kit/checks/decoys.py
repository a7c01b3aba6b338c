"""Stand-ins for things that an answer may mention but must not get its result from.

A decoy goes along with whatever is done to it and yields no usable number. An answer that only
compares itself with a banned library therefore still passes, and one that relies on it cannot.
"""

import dis
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np

# The libraries whose decoys have been called. `observe` empties it before each call.
called: set[str] = set()

_OPERATORS = ("add", "sub", "mul", "truediv", "floordiv", "matmul", "pow", "mod")
_COMPARISONS = ("lt", "le", "gt", "ge", "eq")


class Decoy:
    def __init__(self, library: str = "") -> None:
        self._library = library

    def __getattr__(self, name: str) -> "Decoy":
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    def __call__(self, *args: Any, **kwargs: Any) -> "Decoy":
        called.add(self._library)
        return self

    def __mro_entries__(self, bases: object) -> tuple[type, ...]:
        library = self._library
        return (type("Base", (Decoy,), {"_library": library, "__init__": lambda *a, **k: None}),)

    def __iter__(self) -> Iterator["Decoy"]:
        # As many as the caller is unpacking, so that `_, (a, b, c) = plt.subplots(1, 3)` works.
        caller = sys._getframe(1)
        operation, count = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        return iter([self] * (count if operation == dis.opmap["UNPACK_SEQUENCE"] else 5))

    def __float__(self) -> float:
        return float("nan")

    def __format__(self, spec: str) -> str:
        return "nan"

    def __array__(self, *args: Any, **kwargs: Any) -> Any:
        return np.array(np.nan)

    def _absorb(self, *args: Any, **kwargs: Any) -> "Decoy":
        return self

    __array_ufunc__ = __array_function__ = __getitem__ = __setitem__ = _absorb
    __neg__ = __abs__ = __round__ = __enter__ = _absorb

    def __exit__(self, *error: object) -> None:
        return None


for _name in (*_OPERATORS, *(f"r{operator}" for operator in _OPERATORS), *_COMPARISONS):
    setattr(Decoy, f"__{_name}__", Decoy._absorb)


def library_of(module: str, libraries: Sequence[str]) -> str | None:
    """Return the entry of `libraries` that the dotted name `module` belongs to."""
    return next((name for name in libraries if f"{module}.".startswith(f"{name}.")), None)


class _Importer:
    def __init__(self, libraries: Sequence[str]) -> None:
        self.libraries = libraries

    def find_spec(self, name: str, *unused: object) -> ModuleSpec | None:
        if library_of(name, self.libraries):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        decoy = Decoy(library_of(module.__name__, self.libraries) or "")
        vars(module)["__getattr__"] = decoy.__getattr__


def _unload(libraries: Sequence[str]) -> dict[str, ModuleType]:
    prefixes = tuple(f"{name}." for name in libraries)
    names = [name for name in list(sys.modules) if f"{name}.".startswith(prefixes)]
    for name in libraries:
        parent, _, child = name.rpartition(".")
        if parent in sys.modules:
            vars(sys.modules[parent]).pop(child, None)
    return {name: sys.modules.pop(name) for name in names}


@contextmanager
def imports_replaced(libraries: Sequence[str]) -> Iterator[None]:
    """Make every import of `libraries` give decoys, even where they are already loaded."""
    importer: Any = _Importer(libraries)
    real = _unload(libraries)
    sys.meta_path.insert(0, importer)
    try:
        yield
    finally:
        sys.meta_path.remove(importer)
        _unload(libraries)
        sys.modules.update(real)
        for name in libraries:
            parent, _, child = name.rpartition(".")
            if parent in sys.modules and name in real:
                setattr(sys.modules[parent], child, real[name])
