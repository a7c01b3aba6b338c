"""Why a call gave no result, as fields. `errors` makes the sentence."""

import linecache
import re
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from types import FrameType

MAX_TEXT = 300
# Names the cell or file that a frame's code is from. None if the student did not write it.
Locate = Callable[[FrameType], str | None]


class Reason(Enum):
    RAISED = "raised"
    SYNTAX = "syntax"
    NOT_WRITTEN = "not written"
    NOT_DEFINED = "not defined"
    REPLACED = "replaced"
    MARKDOWN = "markdown"
    TIMED = "timed"
    CELL_FAILED = "cell failed"
    # The rest are reasons why the code was stopped from outside.
    TIMEOUT = "timeout"
    WALL_CLOCK = "wall clock"
    CRASH = "crash"
    MEMORY = "memory"
    THREADS = "threads"
    SCRATCH = "scratch"


@dataclass(frozen=True)
class Line:
    # Such as "cell 3" or "helpers.py". Empty in a script.
    file: str
    number: int
    code: str = ""
    function: str = ""

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.number}" if self.file else f"line {self.number}"


@dataclass(frozen=True)
class Error:
    reason: Reason
    exception: str = ""
    # The nearest class that the student did not write, which is what hints go by.
    family: str = ""
    message: str = ""
    # The variable or package that could not be found.
    missing: str = ""
    # The student's outermost line, then the innermost if that is another.
    lines: tuple[Line, ...] = ()
    # The limit at which it was stopped, in that limit's own unit.
    limit: float = 0

    @property
    def out_of_memory(self) -> bool:
        return self.family == "MemoryError"


def printable(text: str) -> str:
    """Return the start of `text` on one line, without control characters."""
    short = "".join(c if c.isprintable() else " " for c in text[:MAX_TEXT]).strip()
    return short + "..." if len(text) > MAX_TEXT else short


def describe(error: BaseException, locate: Locate) -> Error:
    """Describe `error` by the lines of the student's own code that led to it."""
    own = [
        (file, frame.f_code, number)
        for frame, number in traceback.walk_tb(error.__traceback__)
        if (file := locate(frame)) is not None
    ]
    ends = [
        Line(file, number, printable(linecache.getline(code.co_filename, number)), code.co_name)
        for file, code, number in own[:1] + own[-1:]
    ]
    lines = ends if len({line.place for line in ends}) > 1 else ends[:1]
    # NumPy raises private subclasses, whose names would mean nothing to a student.
    kinds = [kind for kind in type(error).__mro__ if not kind.__name__.startswith("_")]
    family = next(kind for kind in kinds if kind.__module__ not in ("__main__", None))
    missing = error.name if isinstance(error, (NameError, ModuleNotFoundError)) else None
    if isinstance(error, UnboundLocalError):
        missing = "".join(re.findall(r"'(\w+)'", str(error))[:1])
    return Error(
        Reason.RAISED,
        kinds[0].__name__,
        family.__name__,
        printable(str(error)),
        str(missing or ""),
        tuple(lines),
    )
