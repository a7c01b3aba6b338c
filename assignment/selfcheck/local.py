"""Observes an answer that shares this process: in the student's notebook or under stock Otter."""

import dis
import io
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from . import decoys
from .observe import (
    Env,
    Error,
    Function,
    Outcome,
    kind_of_variable,
    observe,
    parameters_of,
    stand_in,
)

MAX_PRINTED = 600


def observe_here(
    env: Env,
    name: str,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    helpers: Mapping[str, Function],
    banned: Sequence[str],
) -> Outcome:
    answer = env.get(name)
    if name not in env:
        return Outcome(error=Error("NotDefined"))
    if not callable(answer) or _banned_source(answer, banned):
        return Outcome(error=Error("Replaced"))
    swaps = {helper: stand_in(f, parameters_of(env.get(helper))) for helper, f in helpers.items()}
    names = _names_read(answer, env, set(swaps))
    for used in names:
        if used not in swaps and (library := _banned_source(env.get(used), banned)):
            swaps[used] = decoys.Decoy(library)
    with (
        _swapped(env, swaps),
        decoys.imports_replaced(banned),
        _tripwire(banned),
        redirect_stdout(io.StringIO()) as output,
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")
        outcome = observe(answer, args, kwargs, env, _cell_label)
    outcome.printed = output.getvalue()[:MAX_PRINTED]
    for used in sorted(names):
        value = env.get(used)
        if callable(value) or value is None:
            outcome.reads[used] = "function"
        elif kind := kind_of_variable(used, value):
            outcome.reads[used] = kind
    return outcome


def _banned_source(value: Any, banned: Sequence[str]) -> str | None:
    module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return decoys.library_of(str(module), banned)


def _globals_in(code: CodeType) -> Iterator[str]:
    yield from (op.argval for op in dis.get_instructions(code) if op.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_in(constant)


def _names_read(function: Any, env: Env, seen: set[str]) -> set[str]:
    """Add to `seen` the globals that `function` reads, directly or through the notebook's own."""
    if isinstance(function, FunctionType) and function.__globals__ is env:
        for name in set(_globals_in(function.__code__)) - seen:
            seen.add(name)
            _names_read(env.get(name), env, seen)
    return seen


@contextmanager
def _swapped(env: Env, swaps: Env) -> Iterator[None]:
    # `unittest.mock.patch.dict` would empty and refill a live notebook's globals on the way out.
    originals = {name: env[name] for name in swaps if name in env}
    env.update(swaps)
    try:
        yield
    finally:
        for name in swaps:
            env.pop(name, None)
        env.update(originals)


@contextmanager
def _tripwire(banned: Sequence[str]) -> Iterator[None]:
    """Stop banned code that was tucked away where no decoy reaches, as in a default argument."""
    prefixes = tuple(f"{library}." for library in banned)

    def watch(frame: FrameType, event: str, arg: object) -> None:
        module = f"{frame.f_globals.get('__name__')}."
        if module.startswith(prefixes):
            decoys.called.add(decoys.library_of(module, banned) or "")
            raise ImportError(f"{module[:-1]} is not allowed in an answer")

    previous = sys.gettrace()
    sys.settrace(watch)
    try:
        yield
    finally:
        sys.settrace(previous)


def _cell_label(filename: str) -> str:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    label = shell.compile.format_code_name(filename) if shell else None
    return f"cell {label[1]}, " if label else ""
