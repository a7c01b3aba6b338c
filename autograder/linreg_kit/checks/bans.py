"""Tells whether a banned library's numbers reach a result.

The library is real. What goes into it is nudged in the last digits, so what comes out is too. A
result that is only compared with the library's stays as it was, and one taken from it moves.
"""

import inspect
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from types import FrameType
from typing import Any, TypeVar

import numpy as np

from .values import LISTS, Table

T = TypeVar("T")
# Thousands of times the rounding error, and far inside any tolerance that a student would assert.
NUDGE = 1e-12
# An answer that is not repeatable must move this much further than it does by itself.
CLEARLY_FURTHER = 10
_MAX_DEPTH = 4


def call_and_judge(
    call: Callable[[], T], value_of: Callable[[T], Any], banned: Sequence[str]
) -> tuple[T, str]:
    """Return what `call` gives undisturbed, and the banned library that it relies on, if any."""
    if sys.modules.keys().isdisjoint(banned):
        result = call()
        if sys.modules.keys().isdisjoint(banned):
            return result, ""
    nudger = _Nudger(banned)
    with tracing(nudger.on_call):
        nudged = call()
    if not nudger.library:
        return nudged, ""
    result = call()
    moved = _distance(value_of(nudged), value_of(result))
    if moved and moved > CLEARLY_FURTHER * _distance(value_of(call()), value_of(result)):
        return result, nudger.library
    return result, ""


@contextmanager
def tracing(tracer: Any) -> Iterator[None]:
    previous = sys.gettrace(), threading.gettrace()
    threading.settrace(tracer)
    sys.settrace(tracer)
    try:
        yield
    finally:
        sys.settrace(previous[0])
        threading.settrace(previous[1])


@cache
def _library_of(module: Any, banned: tuple[str, ...]) -> str:
    return next((name for name in banned if f"{module}.".startswith(f"{name}.")), "")


class _Nudger:
    """A tracer finds the library under any name, even in a default argument or a table."""

    def __init__(self, banned: Sequence[str]) -> None:
        self.library = ""
        self._banned = tuple(banned)
        self._inside = False
        self._copies: list[tuple[Any, Any]] = []

    def on_call(self, frame: FrameType, event: str, arg: object) -> Any:
        if self._inside:
            return None
        if not (library := _library_of(frame.f_globals.get("__name__"), self._banned)):
            return None
        self._inside, self._copies, frame.f_trace_lines = True, [], False
        # The body of a module that is being imported has no arguments.
        if frame.f_code.co_flags & inspect.CO_OPTIMIZED:
            self.library = library
            variables = frame.f_locals
            for name in set(variables) - set(frame.f_code.co_freevars):
                variables[name] = self._nudged(variables[name], 0)
        return self._on_return

    def _on_return(self, frame: FrameType, event: str, result: Any) -> Any:
        if event == "return":
            self._inside = False
            # An array that is only validated and handed back holds none of the library's numbers.
            for part in result if isinstance(result, tuple) else (result,):
                for copy, original in self._copies:
                    if isinstance(part, np.ndarray) and np.may_share_memory(part, copy):
                        copy[...] = original
        return self._on_return

    def _nudged(self, value: Any, depth: int) -> Any:
        if type(value) in (list, tuple) and depth < _MAX_DEPTH:
            return type(value)(self._nudged(item, depth + 1) for item in value)
        if type(value) is dict and depth < _MAX_DEPTH:
            return {key: self._nudged(item, depth + 1) for key, item in value.items()}
        if isinstance(value, float):
            return value * (1 - NUDGE * (2 + np.sin(1e3 * value)))
        with suppress(Exception):
            if hasattr(type(value), "__array__") and np.asarray(value).dtype.kind == "f":
                # Uneven, because scaling all alike leaves a fit and its R squared as they are.
                uneven = 2 + np.sin(np.arange(value.size) ** 2 + len(self._copies))
                size = max(NUDGE, 4 * float(np.finfo(np.asarray(value).dtype).eps))
                copy = value.copy()
                copy *= (1 - size * uneven).reshape(value.shape)
                self._copies.append((copy, value))
                return copy
        return value


def _distance(one: Any, other: Any) -> float:
    """Return the largest gap between two plain values, where they have the same form."""
    if isinstance(one, Table) and isinstance(other, Table):
        one, other = one.columns, other.columns
    if isinstance(one, LISTS) and isinstance(other, LISTS):
        return max(map(_distance, one, other), default=0)
    numbers = (float, np.ndarray)
    if isinstance(one, numbers) and isinstance(other, numbers) and np.shape(one) == np.shape(other):
        with np.errstate(all="ignore"):
            return float(np.nan_to_num(np.abs(one - other)).max(initial=0))
    return 0
