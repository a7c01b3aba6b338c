"""Calls one answer and records what happened, in plain values."""

import linecache
import numbers
import sys
import traceback
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from types import FrameType, FunctionType
from typing import Any

import numpy as np

from . import decoys
from .spec import Example

Env = dict[str, Any]
Function = Callable[..., Any]

MAX_TEXT = 300
# Far above any right result, and low enough that a forged or runaway one stays cheap to carry.
MAX_NUMBERS = 200_000
MAX_DEPTH = 6
# Lets an answer that recurses once per step get through the longest hidden run.
MIN_RECURSION_LIMIT = 2500
_COST_OF_A_LIST = 4
_COST_OF_TEXT = 12
_FLOAT = np.dtype(float)
_last_given: dict[int, Any] = {}


@dataclass(frozen=True)
class Error:
    """An exception, or one of the grader's own reasons why a call gave no result."""

    kind: str
    message: str = ""
    place: str = ""
    code: str = ""
    # Where it arose, if that is inside another of the student's functions.
    inner: str = ""


@dataclass
class Outcome:
    value: Any = None
    error: Error | None = None
    # Positions of the arguments that the call modified.
    changed: list[int] = field(default_factory=list)
    # Names taken from the notebook, each a "function", "data", "number" or "missing" package.
    reads: dict[str, str] = field(default_factory=dict)
    banned: str = ""
    # The start of what it printed. Only an answer in the student's own notebook has any.
    printed: str = ""


class Remote(ABC):
    """An answer that lives in another process."""

    @abstractmethod
    def observe(
        self, calls: Sequence[Example], helpers: Mapping[str, Function]
    ) -> Iterator[Outcome]:
        """Make each call, with `helpers`, from the reference or decoys, in place."""


def printable(text: str) -> str:
    """Return the start of `text` on one line, without control characters."""
    short = "".join(c if c.isprintable() else " " for c in text[:MAX_TEXT]).strip()
    return short + "..." * (len(text) > MAX_TEXT)


def plain(value: Any, text: Callable[[str], str] = lambda _: "text") -> Any:
    """Reduce a result to None, floats, float arrays and lists; anything else to its description."""
    room = MAX_NUMBERS

    def reduce(item: Any, depth: int) -> Any:
        nonlocal room
        room -= 1
        if room < 0:
            raise OverflowError
        if isinstance(item, float):
            return float(item)
        if type(item) is np.ndarray and item.dtype is _FLOAT and item.ndim and item.size < room:
            room -= item.size + item.ndim
            return item.copy()
        if isinstance(item, (list, tuple, deque)) and depth < MAX_DEPTH:
            room -= _COST_OF_A_LIST + len(item)
            if room < 0:
                raise OverflowError
            return [part if type(part) is float else reduce(part, depth + 1) for part in item]
        if hasattr(item, "__array__") and depth < MAX_DEPTH:
            array = np.asarray(item)
            if array.size + 1 >= room:
                return f"an array of shape {array.shape}"
            if array.dtype.kind == "c" and not array.imag.any():
                array = array.real
            if array.dtype.kind not in "fiu":
                return reduce(array.tolist(), depth + 1)
            return reduce(array.astype(float), depth) if array.ndim else float(array)
        if item is None:
            return None
        if isinstance(item, (numbers.Real, Decimal)) and not isinstance(item, bool):
            return float(item)
        room -= _COST_OF_TEXT
        if isinstance(item, str):
            return text(item)
        return f"an object of type {type(item).__name__[:40]}"

    try:
        return reduce(value, 0)
    except OverflowError:
        return "something far too large"


def kind_of_variable(name: str, value: Any) -> str | None:
    """Say how a notebook-level name counts in `Outcome.reads`; None if it is harmless."""
    if name.isupper() and len(name) > 1:
        return None
    if isinstance(value, numbers.Real):
        return "number"
    return "data" if isinstance(value, list) or hasattr(type(value), "__array__") else None


def describe(error: BaseException, env: Env, label: Callable[[str], str]) -> Error:
    """Describe `error` by the lines of the student's own code that led to it."""
    message = printable(str(error))
    if isinstance(error, SyntaxError):
        place = f"{label(error.filename or '')}line {error.lineno}"
        return Error("SyntaxError", printable(error.msg), place, printable(error.text or ""))
    own = [(f, n) for f, n in traceback.walk_tb(error.__traceback__) if f.f_globals is env]
    kind = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__
    if not own:
        return Error(kind, message)

    def locate(frame: FrameType, line: int) -> tuple[str, str]:
        file = frame.f_code.co_filename
        return f"{label(file)}line {line}", printable(linecache.getline(file, line))

    outer, inner = locate(*own[0]), locate(*own[-1])
    through = f"in {own[-1][0].f_code.co_name} at {inner[0]}: {inner[1]}"
    return Error(kind, message, *outer, through if inner != outer else "")


def observe(
    answer: Function,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    env: Env,
    label: Callable[[str], str],
) -> Outcome:
    """Call `answer` on copies of `args`. `label` turns a code file's name into a cell's."""
    given = [_copied(position, arg) for position, arg in enumerate(args)]
    outcome = Outcome()
    decoys.called.clear()
    sys.setrecursionlimit(max(sys.getrecursionlimit(), MIN_RECURSION_LIMIT))
    try:
        outcome.value = plain(answer(*given, **kwargs))
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        outcome.error = describe(error, env, label)
    outcome.banned = max(decoys.called, default="")
    outcome.changed = [
        position
        for position, (before, after) in enumerate(zip(args, given))
        if isinstance(before, np.ndarray) and not _identical(before, after)
    ]
    return outcome


def _copied(position: int, argument: Any) -> Any:
    """Refill the last call's array where it fits, which exposes a cache keyed on `id(X)`."""
    if not isinstance(argument, np.ndarray):
        return argument
    last = _last_given.get(position)
    if (
        last is not None
        and (last.shape, last.dtype) == (argument.shape, argument.dtype)
        and last.flags.carray
    ):
        last[...] = argument
    else:
        last = _last_given[position] = argument.copy()
    return last


def _identical(one: Any, other: Any) -> bool:
    # Bytes are quicker to compare on small arrays, and cost two copies on large ones.
    if one.size > 1000:
        return np.array_equal(one, other)
    return bool(one.shape == other.shape and one.tobytes() == other.tobytes())


def parameters_of(function: Any) -> Sequence[str]:
    if not isinstance(function, FunctionType):
        return ()
    return function.__code__.co_varnames[: function.__code__.co_argcount]


def stand_in(right: Function, their_parameters: Sequence[str]) -> Function:
    """Wrap a right helper so that it accepts the student's names, and extras such as `verbose`."""
    if isinstance(right, decoys.Decoy):
        return right
    parameters = parameters_of(right)
    renamed = dict(zip(parameters, parameters)) | dict(zip(their_parameters, parameters))
    accepted = len(parameters) if len(their_parameters) > len(parameters) else None

    def helper(*args: Any, **kwargs: Any) -> Any:
        return right(*args[:accepted], **{renamed[k]: v for k, v in kwargs.items() if k in renamed})

    return helper
