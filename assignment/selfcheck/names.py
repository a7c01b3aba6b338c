"""What a live function is, and which of the notebook's names it reads."""

import dis
import numbers
import os
import sys
from collections.abc import Iterator
from functools import lru_cache, partial
from types import CodeType, FunctionType, MethodType
from typing import Any

from .stand_ins import Decoy, Env


def is_own_function(value: Any) -> bool:
    """Say whether the student wrote `value`, in the notebook or in a file beside it."""
    while isinstance(value, partial):
        value = value.func
    if not callable(value) or isinstance(value, Decoy):
        return False
    name = getattr(getattr(value, "pyfunc", value), "__module__", None)
    if name == "__main__" or name not in sys.modules:
        return True
    file = getattr(sys.modules[name], "__file__", None) or os.__file__
    return "-packages" not in file and not file.startswith(os.path.dirname(os.__file__))


def names_read(function: Any, env: Env) -> set[str]:
    """Return the globals that `function` reads, directly or through the notebook's own code."""
    names: set[str] = set()
    pending, seen = [function], set()
    while pending:
        if id(value := pending.pop()) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, FunctionType) and value.__globals__ is env:
            names |= (read := _globals_in(value.__code__))
            pending += [env[name] for name in read if name in env]
        pending += _parts(value)
    # A function may be reached under another name, as after `h = predict`.
    aliases = {name for name, value in env.items() if callable(value) and id(value) in seen}
    return names | {name for name in aliases if env[name] is not function}


def kinds_of(names: set[str], env: Env) -> dict[str, str]:
    """Sort names into "function", "data" and "number". Modules and constants are left out."""
    kinds = {}
    for name in sorted(names):
        value = env.get(name)
        if value is None or callable(value):
            kinds[name] = "function"
        elif name.isupper() and len(name) > 1:
            continue
        elif isinstance(value, numbers.Real):
            kinds[name] = "number"
        elif isinstance(value, list) or hasattr(type(value), "__array__"):
            kinds[name] = "data"
    return kinds


def _parts(value: Any) -> Iterator[Any]:
    """Yield what a wrapper, a class or an object of the notebook's may call."""
    if isinstance(value, partial):
        yield value.func
    elif isinstance(value, (MethodType, staticmethod, classmethod)):
        yield value.__func__
    elif getattr(value, "__module__", None) != "__main__":
        return
    elif isinstance(value, FunctionType):
        for cell in value.__closure__ or ():
            try:
                yield cell.cell_contents
            except ValueError:
                continue
        yield from value.__defaults__ or ()
    else:
        yield from vars(value).values() if isinstance(value, type) else [type(value)]


@lru_cache(maxsize=256)
def _globals_in(code: CodeType) -> set[str]:
    # `co_names` would also give attributes, and take `self.w` for the notebook's `w`.
    names = {op.argval for op in dis.get_instructions(code) if op.opname == "LOAD_GLOBAL"}
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return names.union(*map(_globals_in, inner))
