"""Build and grade the linear-regression assignment. `docs/changing.md` describes this API."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .course import init
    from .errors import KitError
    from .grading import Grades, grade
    from .release.build import Release, build
    from .results import QuestionResult, Result

__all__ = ["Grades", "KitError", "QuestionResult", "Release", "Result", "build", "grade", "init"]

_MODULES = {
    "Grades": "grading",
    "KitError": "errors",
    "QuestionResult": "results",
    "Release": "release.build",
    "Result": "results",
    "build": "release.build",
    "grade": "grading",
    "init": "course",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, because workers and `--help` load this file too and must stay light.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)
