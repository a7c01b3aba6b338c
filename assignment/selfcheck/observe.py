"""Calls one answer and records what happened, in plain values."""

import numbers
import sys
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain
from typing import Any

import numpy as np

from .bans import call_and_judge
from .failure import Error, Locate, describe
from .spec import Example
from .stand_ins import Function
from .trace import Trace

# Far above any right result, and low enough that a forged or runaway one stays cheap to carry.
MAX_NUMBERS = 200_000
MAX_DEPTH = 6
# Lets an answer that recurses once per step get through the longest hidden run.
MIN_RECURSION_LIMIT = 2500
# Rows from which a table is quicker to take in column by column.
LONG_TABLE = 100
_COST_OF_A_LIST = 4
_COST_OF_TEXT = 12
_FLOAT = np.dtype(float)
_NUMBERS = {float, int, np.float64}
_last_given: dict[int, Any] = {}
# The latest answer to be called, and the very object that it returned.
_last_returned: list[Any] = [None, None]


@dataclass
class Outcome:
    value: Any = None
    error: Error | None = None
    # Positions of the arguments that the call modified.
    changed: list[int] = field(default_factory=list)
    # Names taken from the notebook, each a "function", "data" or "number".
    reads: dict[str, str] = field(default_factory=dict)
    # The banned library whose numbers reach the value.
    banned: str = ""
    # The start of what it printed. Only an answer in the student's own notebook has any.
    printed: str = ""
    # The call changed what the one before it had returned.
    overwrote: bool = False
    returns_in_loop: bool = False
    # The student's lines with their values, if the call was followed.
    trace: list[str] = field(default_factory=list)


class Remote(ABC):
    """An answer that lives in another process."""

    # As `names.sizes_mentioned` gives them.
    sizes: Sequence[int]
    # Whether it passes its public check, once known. Unlike a notebook's own, it cannot be edited.
    passes: bool | None = None

    @abstractmethod
    def observe(
        self, calls: Sequence[Example], helpers: Mapping[str, Function], tiny: bool
    ) -> Iterator[Outcome]:
        """Make each call with `helpers` in place. A `tiny` call is given little time."""

    @abstractmethod
    def follow(self, call: Example, skipped: list[str]) -> Outcome:
        """Make a public call again, line by line, with no helper in place."""


def plain(value: Any, text: Callable[[str], str] = lambda _: "text") -> Any:
    """Reduce a result to None, floats, float arrays and lists; anything else to its description."""
    try:
        return _Reducer(text).reduce(value, 0)
    except OverflowError:
        return "something far too large"


class _Reducer:
    def __init__(self, text: Callable[[str], str]) -> None:
        self._text, self._room = text, MAX_NUMBERS

    def _spend(self, cost: int) -> None:
        self._room -= cost
        if self._room < 0:
            raise OverflowError

    def reduce(self, item: Any, depth: int) -> Any:
        if type(item) is np.ndarray and item.dtype is _FLOAT and 0 < item.ndim <= 2:
            if item.size >= self._room:
                return f"an array of shape {item.shape}"
            self._room -= item.size + _COST_OF_A_LIST
            return item.copy()
        if isinstance(item, (list, tuple, deque)) and depth < MAX_DEPTH:
            self._spend(_COST_OF_A_LIST + len(item))
            if len(item) > LONG_TABLE and (columns := _columns(item, self._room)):
                self._spend(sum(column.size for column in columns))
                return list(map(list, zip(*(column.tolist() for column in columns))))
            return [float(x) if isinstance(x, float) else self.reduce(x, depth + 1) for x in item]
        self._spend(1)
        if hasattr(item, "__array__") and depth < MAX_DEPTH:
            return self._array(np.asarray(item), depth)
        if item is None:
            return None
        if isinstance(item, (numbers.Real, Decimal)) and not isinstance(item, bool):
            return float(item)
        self._spend(_COST_OF_TEXT)
        if isinstance(item, str):
            return self._text(item)
        return f"an object of type {type(item).__name__[:40]}"

    def _array(self, array: Any, depth: int) -> Any:
        if array.size >= self._room:
            return f"an array of shape {array.shape}"
        if array.dtype.kind == "c" and not array.imag.any():
            array = array.real
        if array.dtype.kind not in "fiu":
            return self.reduce(array.tolist(), depth + 1)
        self._spend(array.size + array.ndim)
        return array.astype(float) if array.ndim else float(array)


def _columns(rows: Any, room: int) -> list[Any]:
    """Return a regular table of numbers and vectors as float arrays. Anything else gives none."""
    alike = {*map(type, rows)} <= {list, tuple} and len({*map(len, rows)}) == 1
    if not alike or len(rows) * len(rows[0]) > room:
        return []
    columns = list(zip(*rows))
    if not all(_is_regular(column, room // len(columns)) for column in columns):
        return []
    return [np.array(column, dtype=float) for column in columns]


def _is_regular(column: Any, room: int) -> bool:
    if (kinds := {*map(type, column)}) == {np.ndarray}:
        forms = {(entry.shape, entry.dtype) for entry in column}
        return forms == {((column[0].size,), _FLOAT)} and len(column) * column[0].size < room
    if kinds == {list} and len({*map(len, column)}) == 1 and len(column) * len(column[0]) < room:
        kinds = {*map(type, chain(*column))}
    return kinds <= _NUMBERS


def observe(
    answer: Function,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    locate: Locate,
    banned: Sequence[str],
) -> Outcome:
    """Call `answer` on copies of `args`."""

    def call() -> Outcome:
        given = [_copied(position, arg) for position, arg in enumerate(args)]
        outcome = Outcome()
        earlier = _last_returned[1] if _last_returned[0] == answer else None
        before = _glance(earlier)
        try:
            _last_returned[:] = answer, answer(*given, **kwargs)
            outcome.value = plain(_last_returned[1])
            outcome.overwrote = _glance(earlier) != before
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            outcome.error = describe(error, locate)
        outcome.changed = [
            position
            for position, (before, after) in enumerate(zip(args, given))
            if isinstance(before, np.ndarray) and not _identical(before, after)
        ]
        return outcome

    sys.setrecursionlimit(max(sys.getrecursionlimit(), MIN_RECURSION_LIMIT))
    result, library = call_and_judge(call, lambda outcome: outcome.value, banned)
    result.banned = library
    return result


def follow(
    answer: Function,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    locate: Locate,
    skipped: Sequence[str],
) -> Outcome:
    trace = Trace(locate, skipped)
    outcome = observe(trace.following(answer), args, kwargs, locate, ())
    outcome.trace = trace.rows()
    return outcome


def _glance(result: Any, depth: int = 0) -> Any:
    """Take in enough of a result to notice later that it has been written over."""
    if isinstance(result, np.ndarray):
        return result.flat[:8].tobytes()
    if isinstance(result, (list, tuple)) and depth < 3:
        return len(result), [_glance(item, depth + 1) for item in result[:3]]
    return result.hex() if isinstance(result, float) else None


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
