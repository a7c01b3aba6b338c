"""Build and grade the linear-regression assignment. `docs/changing.md` describes this API."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .course.folder import init
    from .errors import KitError
    from .grading.batch import Grades, grade
    from .grading.results import QuestionResult, Result
    from .release.build import Release, build

__all__ = ["Grades", "KitError", "QuestionResult", "Release", "Result", "build", "grade", "init"]

_MODULES = {
    "Grades": "grading.batch",
    "KitError": "errors",
    "QuestionResult": "grading.results",
    "Release": "release.build",
    "Result": "grading.results",
    "build": "release.build",
    "grade": "grading.batch",
    "init": "course.folder",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, because workers and `--help` load this file too and must stay light.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)
