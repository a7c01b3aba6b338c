"""What a live function is, and which of the notebook's names it reads."""

import ast
import dis
import linecache
import numbers
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from .stand_ins import Decoy, Env

# The numbers in an answer that could be a count of rows or steps at which it changes method.
SIZES, MAX_SIZES = (10, 1_000_000), 20
_DEEP_RETURN = re.compile(r"(?ms)^([ \t]+)(for|while) .*^\1[ \t]+return\b")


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
    reached = _reached(function, env)
    own = [f for f in reached.values() if isinstance(f, FunctionType) and f.__globals__ is env]
    # A function may be reached under another name, as after `h = predict`.
    aliases = {name for name, value in env.items() if id(value) in reached and callable(value)}
    return {name for name in aliases if env[name] is not function}.union(
        *(_named_in(f.__code__, "LOAD_GLOBAL") for f in own)
    )


def sizes_mentioned(function: Any, env: Env) -> list[int]:
    held = [x for x in _reached(function, env).values() if isinstance(x, (int, float, np.integer))]
    return sorted({int(x) for x in held if SIZES[0] <= x <= SIZES[1]})[:MAX_SIZES]


def packages_used(function: Any, env: Env) -> set[str]:
    modules: set[Any] = set()
    for value in _reached(function, env).values():
        modules |= {type(value).__module__, getattr(value, "__module__", None)}
        if isinstance(value, ModuleType):
            modules.add(value.__name__)
        elif isinstance(value, CodeType):
            modules |= _named_in(value, "IMPORT_NAME")
    return {name.partition(".")[0] for name in modules if isinstance(name, str)}


def returns_in_loop(function: Any) -> bool:
    """Say whether `function` has a loop whose first pass always ends in a `return`."""
    if not isinstance(function, FunctionType):
        return False
    code = function.__code__
    source = "".join(linecache.getlines(code.co_filename))
    return code.co_firstlineno in _returning_in_loops(source)


@lru_cache(maxsize=16)
def _returning_in_loops(source: str) -> set[int]:
    # Most answers have no loop, or no `return` that deep, and are spared the parser.
    if not _DEEP_RETURN.search(source[:20_000]):
        return set()
    try:
        functions = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    except SyntaxError:
        return set()
    return {
        function.lineno
        for function in functions
        for loop in ast.walk(function)
        if isinstance(loop, (ast.For, ast.While))
        and isinstance(loop.body[-1], ast.Return)
        and not any(isinstance(node, ast.Continue) for node in ast.walk(loop))
    }


def _reached(function: Any, env: Env) -> dict[int, Any]:
    """Return everything that `function` holds or names, at any remove, by id."""
    pending, reached = [function], {}
    while pending:
        if id(value := pending.pop()) not in reached:
            reached[id(value)] = value
            pending += _parts(value, env)
    return reached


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


def _parts(value: Any, env: Env) -> Iterator[Any]:
    """Yield what a wrapper, or a function, class or object of the student's, may call or read."""
    if isinstance(value, partial):
        yield from (value.func, value.args, value.keywords)
    elif isinstance(value, (MethodType, staticmethod, classmethod)):
        yield value.__func__
    elif isinstance(value, CodeType):
        yield from value.co_consts
    elif type(value) in (tuple, dict) and len(value) <= MAX_SIZES:
        yield from value.values() if isinstance(value, dict) else value
    elif isinstance(value, FunctionType) and (value.__globals__ is env or is_own_function(value)):
        names, home = _named_in(value.__code__, "LOAD_GLOBAL"), value.__globals__
        yield from (home[name] for name in names if name in home)
        yield from (value.__code__, value.__defaults__, value.__kwdefaults__)
        for cell in value.__closure__ or ():
            with suppress(ValueError):
                yield cell.cell_contents
    elif getattr(value, "__module__", None) == "__main__":
        yield from vars(value).values() if isinstance(value, type) else [type(value)]


@lru_cache(maxsize=256)
def _named_in(code: CodeType, operation: str) -> set[str]:
    # `co_names` would also give attributes, and take `self.w` for the notebook's `w`.
    names = {op.argval for op in dis.get_instructions(code) if op.opname == operation}
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return names.union(*(_named_in(each, operation) for each in inner))
