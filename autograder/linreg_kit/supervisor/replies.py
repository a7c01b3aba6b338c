"""Brings a reply, which the student's code may have forged, within what may be shown."""

import builtins
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from msgspec import structs

from ..checks.failure import Error, Line, Reason, printable
from ..checks.observe import Outcome
from ..checks.spec import Example
from ..checks.trace import MAX_ROWS
from ..checks.values import plain
from ..wire import Answer, Cell

_NAME = re.compile(r"\w{1,60}")
_KNOWN_EXCEPTIONS = {*dir(builtins), "AxisError", "LinAlgError", "UFuncTypeError"}
# A worker may pass on why a statement was stopped, but the clock is not its to blame.
_CLAIMABLE = set(Reason) - {Reason.WALL_CLOCK, Reason.MARKDOWN, Reason.TIMED, Reason.CELL_FAILED}


def _row(text: str) -> str:
    return " " * min(len(text) - len(text.lstrip()), 40) + printable(text.lstrip())


class Censor:
    """One notebook's. Once it is sealed, only the notebook's own text gets out of a worker."""

    def __init__(self, cells: Sequence[Cell], files: Mapping[str, bytes]) -> None:
        self.cells, self._files = cells, files
        self.is_sealed = False

    def seal(self) -> None:
        """Call this before any worker sees a hidden input or reference code."""
        self.is_sealed = True

    @cached_property
    def _sources(self) -> dict[str, str]:
        files = {name: content.decode(errors="replace") for name, content in self._files.items()}
        return files | {cell.label: cell.source for cell in self.cells}

    def _is_own(self, word: str) -> bool:
        return bool(_NAME.fullmatch(word)) and any(word in s for s in self._sources.values())

    def answer(self, answer: Answer) -> Answer:
        return structs.replace(
            answer,
            reads={name: kind for name, kind in answer.reads.items() if self._is_own(name)},
            setbacks=[self.sealed(self.error(error)) for error in answer.setbacks],
        )

    def outcome(self, outcome: Outcome, call: Example, answer: Answer) -> Outcome:
        value = plain(outcome.value, (lambda _: "something else") if self.is_sealed else printable)
        error = outcome.error and self.sealed(self.error(outcome.error))
        changed = outcome.changed and [i for i in range(len(call.args)) if i in outcome.changed]
        trace = [] if self.is_sealed else outcome.trace[:MAX_ROWS]
        return Outcome(
            value,
            error,
            changed,
            answer.reads,
            outcome.banned and printable(outcome.banned),
            overwrote=outcome.overwrote,
            returns_in_loop=answer.returns_in_loop,
            trace=trace and list(map(_row, trace)),
        )

    def error(self, error: Error) -> Error:
        """Return it short, printable and well formed."""
        lines = tuple(
            Line(printable(line.file), line.number, printable(line.code), printable(line.function))
            for line in error.lines[:2]
        )
        whole = error.reason in _CLAIMABLE and (lines or error.reason != Reason.SYNTAX)
        texts = map(printable, (error.exception, error.family, error.message, error.missing))
        exception, family, message, missing = texts
        reason = error.reason if whole else Reason.RAISED
        return Error(reason, exception, family, message, missing, lines, error.limit)

    def sealed(self, error: Error) -> Error:
        """An exception's text can carry a hidden input, so keep only its type and its lines."""
        if not self.is_sealed:
            return error
        family = error.family if error.family in _KNOWN_EXCEPTIONS else "Exception"
        return replace(
            error,
            exception=error.exception if self._is_own(error.exception) else family,
            family=family,
            message="",
            missing=error.missing if self._is_own(error.missing) else "",
            lines=tuple(map(self._own_line, error.lines)),
        )

    def _own_line(self, line: Line) -> Line:
        lines = self._sources.get(line.file, "").split("\n")
        if line.file not in self._sources or not 0 < line.number <= len(lines):
            return Line("a file of your own", 1)
        function = line.function if self._is_own(line.function) else "a function"
        return Line(line.file, line.number, printable(lines[line.number - 1]), function)
