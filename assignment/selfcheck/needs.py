"""Warns of what an answer finds in the student's notebook, and would miss in the grader."""

import os
import re
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from .names import packages_used
from .stand_ins import Env
from .stopper import importing

RELEASE = Path(__file__).resolve().parents[1]
# By question: the warnings of its latest check.
WARNINGS: dict[str, list[str]] = {}
# For the check in progress, if any: each audited event, and its arguments.
_listeners: list[list[tuple[str, Any]]] = []


@contextmanager
def noting_needs(env: Env, name: str, installed: Collection[str]) -> Iterator[None]:
    _listen()
    events: list[tuple[str, Any]] = []
    _listeners.append(events)
    try:
        yield
    finally:
        _listeners.pop()
        found = [*_packages(packages_used(env.get(name), env), installed), *_files(events)]
        if any(event == "builtins.breakpoint" for event, _ in events):
            found.append("has a `breakpoint()`. Checks skip it, but other cells will wait there.")
        WARNINGS[name] = [f"Warning: `{name}` {text}" for text in dict.fromkeys(found)]


@cache
def _listen() -> None:
    def hook(event: str, args: Any) -> None:
        if _listeners and event in ("open", "builtins.breakpoint"):
            caller = sys._getframe(1)
            # Quoting a line opens its file, and the stopper reads the process's memory from one.
            module = caller.f_globals.get("__name__", "").partition(".")[0]
            if module not in ("tokenize", "psutil") and not importing(caller):
                _listeners[-1].append((event, args))

    sys.addaudithook(hook)


def _packages(names: set[str], installed: Collection[str]) -> Iterator[str]:
    for name in sorted(names - {*sys.stdlib_module_names, *installed, "__main__"}):
        file = getattr(sys.modules.get(name), "__file__", None)
        if file and "-packages" not in file and (path := Path(file).resolve()).suffix == ".py":
            shown = f"{name}/" if path.stem == "__init__" else path.name
            yield f"uses your `{shown}`. Hand that in beside the notebook, or copy its code in."
        elif (known_as := _distributions(name)) and known_as.isdisjoint(installed):
            yield f"uses the package `{name}`, which the grader does not have. Do without it."


@cache
def _distributions(package: str) -> set[str]:
    """Find the names by which pip knows a package, as `scikit-learn` for `sklearn`."""
    from importlib.metadata import distributions

    # On Python 3.10, `packages_distributions` overlooks most wheels.
    holds_it = re.compile(rf"(?m)^{re.escape(package)}[./]").search
    return {canonical(d.name) for d in distributions() if holds_it(d.read_text("RECORD") or "")}


def canonical(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement)[0].lower().replace("-", "_")


def _files(events: list[tuple[str, Any]]) -> Iterator[str]:
    opened = [args for event, args in events if event == "open" and not isinstance(args[0], int)]
    written = {os.fsdecode(file) for file, _, flags in opened if flags & (os.O_WRONLY | os.O_RDWR)}
    for file in sorted({os.fsdecode(file) for file, _, _ in opened} - written):
        path = Path(file).resolve()
        shipped = path.parent == RELEASE / "data" or "-packages" in file
        if not shipped and not path.is_relative_to(Path(os.__file__).resolve().parent):
            yield (
                f"reads the file `{file}`. The grader has only `data/`, and small files that you "
                "hand in beside the notebook and open by name, without a full path."
            )
