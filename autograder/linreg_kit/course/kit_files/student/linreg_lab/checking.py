"""Connects the lesson's cells with the public checks."""

import inspect

from selfcheck import display
from selfcheck.attempt import passes
from selfcheck.examples import SPECS


def show_checks_plainly() -> None:
    """Show each result of `grader.check` as one message, in the lesson's order."""
    display.install(list(SPECS))


def ready(*names: str) -> bool:
    """Say whether these functions pass, so that a cell can wait and not end in a traceback."""
    notebook = inspect.currentframe().f_back.f_globals  # type: ignore[union-attr]
    waiting = next((name for name in names if not passes(notebook, SPECS[name])), None)
    if waiting:
        print(f"Waiting for {waiting}: run this cell again once its check passes.")
    return waiting is None
