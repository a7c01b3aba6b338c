"""Notices a cell that was run but did not get as far as defining its functions."""

import re
from collections.abc import Iterable
from typing import Any

from .failure import Error, Line, Reason, printable
from .stand_ins import Env

_DEFINITION = re.compile(r"(?im)^[ \t]*(?:def\s+(\w+)|(\w+)\s*=\s*lambda\b)")
# By name: what it held when its cell failed, and why the cell failed.
_missed: dict[str, tuple[Any, Error]] = {}
_before: Env = {}


def defined_in(source: str) -> set[str]:
    """A pattern, because the cells in question often do not parse."""
    return {function or variable for function, variable in _DEFINITION.findall(source)}


def is_timed(source: str) -> bool:
    return source.lstrip().startswith("%%timeit")


def watch(shell: Any) -> None:
    def before(info: Any) -> None:
        _before.update(shell.user_ns)

    def after(result: Any) -> None:
        # IPython 9 gives no result for a cell that was interrupted.
        source = result.info.raw_cell if result else ""
        for name in defined_in(source):
            _missed.pop(name, None)
            if (held := shell.user_ns.get(name)) is _before.get(name) and (why := _why(result)):
                _missed[name] = held, why
        _before.clear()

    if not any(hook.__module__ == __name__ for hook in shell.events.callbacks["post_run_cell"]):
        shell.events.register("pre_run_cell", before)
        shell.events.register("post_run_cell", after)


def _why(result: Any) -> Error | None:
    error, cell = result.error_before_exec or result.error_in_exec, "its cell"
    if result.execution_count:
        cell = f"cell In[{result.execution_count}]"
    if isinstance(error, SyntaxError):
        line = Line(cell, error.lineno or 1, printable(error.text or ""))
        return Error(Reason.SYNTAX, message=printable(error.msg), lines=(line,))
    if is_timed(result.info.raw_cell):
        return Error(Reason.TIMED, lines=(Line(cell, 1),))
    return error and Error(Reason.CELL_FAILED, type(error).__name__, lines=(Line(cell, 1),))


def why_not_run(env: Env, names: Iterable[str]) -> Error | None:
    """Say why one of these functions is missing, or older than its cell."""
    missed = [(name, *_missed[name]) for name in names if name in _missed]
    return next((why for name, held, why in missed if env.get(name) is held), None)
