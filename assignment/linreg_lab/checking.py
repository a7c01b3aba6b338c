"""Connects the lesson's cells with the public checks."""

import inspect

from selfcheck import display
from selfcheck.attempt import attempt
from selfcheck.diagnose import diagnose
from selfcheck.examples import SPECS


def show_checks_plainly() -> None:
    """Show each result of `grader.check` as one message, in the lesson's order."""
    display.install(list(SPECS))


def ready(*names: str) -> bool:
    """Say whether these functions pass, so that a cell can wait and not end in a traceback."""
    notebook = inspect.currentframe().f_back.f_globals  # type: ignore[union-attr]
    for spec in (SPECS[name] for name in names):
        trials = attempt(notebook, spec, spec.examples)
        if failed := [trial for trial in trials if trial.fails]:
            print(f"Waiting for {spec.name}: run this cell again once its check passes.")
            if failed[-1].stopped:
                print(diagnose(spec, failed[-1:]))
            return False
    return True
