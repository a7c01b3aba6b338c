"""Calls one answer and records what happened, in plain values."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .bans import call_and_judge
from .failure import Error, Locate, describe
from .spec import Example
from .stand_ins import Function
from .trace import Trace
from .values import plain

# Lets an answer that recurses once per step get through the longest hidden run.
MIN_RECURSION_LIMIT = 2500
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
