"""Gradescope: "Export Submissions", whose index says who handed in each folder."""

import re
from collections.abc import Iterator
from datetime import timedelta

import msgspec
import yaml

from ...errors import Unreadable
from ..entries import to_text
from . import Items, Student, Submission

INDEX = "submission_metadata.yml"
MAX_INDEX_MB = 1024
# The base loader keeps every value as text, and so keeps an id's leading zeros.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def submissions(items: Items) -> Iterator[Submission]:
    cause = "names no student for it"
    try:
        text = to_text(items.pop(INDEX)[0].read(MAX_INDEX_MB))
        loaded = yaml.load(re.sub(r"(?m)^\.\.\.\r?$", "", text), _LOADER)
        index = msgspec.convert(loaded, dict[str, dict[str, object]])
    except (Unreadable, yaml.YAMLError, msgspec.ValidationError) as error:
        index, cause = {}, f"cannot be read ({' '.join(str(error).split())})"
    for folder in {**index, **items}:
        about = index.get(folder)
        students = [
            Student(_text(one, ":sid") or _text(one, ":email") or folder, _text(one, ":name"))
            for one in _list(about, ":submitters")
        ]
        found = Submission(students, items.get(folder, []), "gradescope", attempt=folder)
        if not students:
            found.students, found.doubts = [Student(folder)], [f"Gradescope's {INDEX} {cause}"]
        _read_lateness(found, _at(about, ":results"))
        yield found


def _read_lateness(submission: Submission, results: object) -> None:
    """The export has no due date, but it has what our autograder made of one."""
    seconds = _text(results, "extra_data", "overdue_seconds")
    if re.fullmatch(r"\d{1,10}(\.\d*)?", seconds) and float(seconds):
        submission.overdue = timedelta(seconds=float(seconds))
    penalised = any(_text(test, "name") == "Late penalty" for test in _list(results, "tests"))
    submission.late = penalised or bool(submission.overdue)


def _at(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _text(value: object, *keys: str) -> str:
    found = _at(value, *keys)
    return found if isinstance(found, str) and found not in ("~", "null") else ""


def _list(value: object, key: str) -> list[object]:
    found = _at(value, key)
    return found if isinstance(found, list) else []
