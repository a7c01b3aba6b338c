"""Lets a cell wait for the functions that it needs, so that "Run all" never ends in a traceback."""

import inspect

from selfcheck.attempt import passes
from selfcheck.examples import SPECS


def ready(*names: str) -> bool:
    """Say whether these functions pass their public checks, and print which one does not."""
    notebook = inspect.currentframe().f_back.f_globals  # type: ignore[union-attr]
    waiting = next((name for name in names if not passes(notebook, SPECS[name])), None)
    if waiting:
        print(f"Waiting for {waiting}: run this cell again once its check passes.")
    return waiting is None
