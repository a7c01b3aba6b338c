"""Follows one call through the student's own lines, and notes the values that each line sets."""

import linecache
import numbers
from collections import defaultdict
from collections.abc import Collection
from types import CodeType, FrameType
from typing import Any

import numpy as np

from .bans import tracing
from .failure import Locate
from .stand_ins import Function

MAX_ROWS = 40
# Following is slow, and a run this long is no longer one to work by hand.
MAX_LINES_RUN = 2000
# Enough for the whole of a hand calculation.
SHOWN_PASSES, SHOWN_ITEMS = 3, 4
ROW_WIDTH = 84


class Trace:
    def __init__(self, locate: Locate, skipped: Collection[str]) -> None:
        """Helpers are followed too, except those named in `skipped`."""
        self._locate, self._skipped = locate, skipped
        self._lines_run = 0
        # By function, line and variable: each value that it took there.
        self._set: dict[CodeType, dict[int, dict[str, list[str]]]] = defaultdict(dict)
        # For each unfinished call: the line that it is on, and its variables before that line.
        self._open: dict[FrameType, tuple[int, dict[str, str]]] = {}
        self._raising = False

    def following(self, answer: Function) -> Function:
        def followed(*args: Any, **kwargs: Any) -> Any:
            with tracing(self._on_call):
                return answer(*args, **kwargs)

        return followed

    def rows(self) -> list[str]:
        """Give each line that ran once, however often it ran, with its values as comments."""
        rows = []
        for code, lines in self._set.items():
            for number, variables in sorted(lines.items()):
                source = linecache.getline(code.co_filename, number).rstrip().expandtabs(4)
                notes = [f"{name} {_folded(values)}" for name, values in variables.items()]
                # A line such as `total = 0` says it already.
                rows += _commented(source, [note for note in notes if note != source.strip()])
        if self._lines_run > MAX_LINES_RUN:
            rows.append(f"# Only the first {MAX_LINES_RUN} steps of this call were followed.")
        return rows if len(rows) <= MAX_ROWS else [*rows[: MAX_ROWS - 9], "...", *rows[-8:]]

    def _on_call(self, frame: FrameType, event: str, arg: Any) -> Any:
        name = frame.f_code.co_name
        # The lines of a lambda or a comprehension are its caller's.
        aside = frame.f_back not in self._open or name in self._skipped or name.startswith("<")
        if (self._set and aside) or self._locate(frame) is None:
            return None
        self._open[frame] = frame.f_lineno, {}
        return self._on_line(frame, event, arg)

    def _on_line(self, frame: FrameType, event: str, result: Any) -> Any:
        self._lines_run += 1
        if self._lines_run > MAX_LINES_RUN:
            return None
        number, before = self._open[frame]
        now = {name: text for name, value in frame.f_locals.items() if (text := _described(value))}
        news = {f"{name} =": text for name, text in now.items() if before.get(name) != text}
        if event == "return" and not self._raising:
            news["returns"] = _described(result) or "something that is not a number"
        if event == "exception":
            news["raises"] = result[0].__name__
        line = self._set[frame.f_code].setdefault(number, {})
        for name, text in news.items():
            line.setdefault(name, []).append(text)
        self._open[frame], self._raising = (frame.f_lineno, now), event == "exception"
        return self._on_line


def _commented(source: str, notes: list[str]) -> list[str]:
    beside = f"{source}   # {'; '.join(notes)}"
    if notes and len(beside) <= ROW_WIDTH:
        return [beside]
    indent = " " * (len(source) - len(source.lstrip()) + 4)
    return [source, *(f"{indent}# {note}" for note in notes)]


def _folded(values: list[str]) -> str:
    """Join the values of a loop's passes, without repeating the last one's shape."""
    if len(values) > SHOWN_PASSES + 1:
        values = [*values[:SHOWN_PASSES], f"{len(values) - SHOWN_PASSES - 1} more", values[-1]]
    shape = "".join(values[-1].partition(", shape ")[1:])
    return ", then ".join([*(value.removesuffix(shape) for value in values[:-1]), values[-1]])


def _described(value: Any) -> str:
    """Return nothing for a function, a module or the like."""
    if hasattr(type(value), "__array__") and np.ndim(value):
        array = np.asarray(value)
        integers = " of integers" if array.dtype.kind in "iu" else ""
        return f"{_brief(array)}, shape {array.shape}{integers}"
    if isinstance(value, list):
        return f"{_brief(value)}, a list of {len(value)}"
    return _brief(value)


def _brief(value: Any, depth: int = 0) -> str:
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value.item()
    if value is None or isinstance(value, (bool, np.bool_)):
        return str(value)
    if isinstance(value, numbers.Real):
        return f"{float(value) + 0:.6g}"
    if not isinstance(value, (list, tuple, np.ndarray)) or depth > 2:
        return "..." if depth else ""
    items = [_brief(item, depth + 1) for item in value[:SHOWN_ITEMS]]
    text = ", ".join([*items, "..."] if len(value) > SHOWN_ITEMS else items)
    return f"({text})" if isinstance(value, tuple) else f"[{text}]"
