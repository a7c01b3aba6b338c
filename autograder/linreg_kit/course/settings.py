"""Reads and checks otter_config.json."""

import json
import re
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, inspect

from ..errors import KitError
from ..wire import Limits

FILE_NAME = "otter_config.json"
Points = Annotated[float, Meta(ge=0.01, le=10_000)]
_IN_WORDS = {
    "banned_libraries[]": "a name as it is imported, such as sklearn or scipy.stats",
    "course_id": "1 to 60 letters, digits, dots, dashes or underscores",
    "notebook": "a plain file name that ends in .ipynb",
}


class _Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class LatePolicy(_Section, frozen=True):
    percent_per_day: Annotated[float, Meta(ge=0, le=100)] = 0
    grace_minutes: Annotated[float, Meta(ge=0, le=100_000)] = 0


class Settings(_Section, frozen=True):
    # The test files read the next three for themselves, so they have no default here.
    questions: Annotated[dict[str, Points], Meta(min_length=1)]
    banned_libraries: list[Annotated[str, Meta(pattern=r"^\w+(\.\w+)?$")]]
    hidden_seed: Annotated[int, Meta(ge=0, le=2**32 - 1)]
    title: Annotated[str, Meta(min_length=1)] = "Linear regression"
    # Written into every notebook. A course from before this key has the default.
    course_id: Annotated[str, Meta(pattern=r"^[\w.-]{1,60}$")] = "unnamed"
    notebook: Annotated[str, Meta(pattern=r"^\w[\w .-]*\.ipynb$")] = "linear_regression.ipynb"
    release_url: Annotated[str, Meta(pattern=r"^(|(https?|file)://\S+)$")] = ""
    show_hidden: bool = False
    show_hidden_when: Literal["after_published", "after_due_date", "visible"] = "after_published"
    points_possible: Points | None = None
    score_threshold: Annotated[float, Meta(ge=0, le=1)] | None = None
    late_policy: LatePolicy = LatePolicy()
    limits: Limits = Limits()
    # Points that a person gives, by the N of the lesson's "**Written question N.**".
    written: dict[str, Points] = {}

    @property
    def possible(self) -> float:
        """Return the points that the grader gives by itself, so without `written`."""
        return self.points_possible or sum(self.questions.values())

    def total(self, earned: float) -> float:
        """Apply Otter's `score_threshold` and `points_possible` to a sum of question scores."""
        share = round(earned / sum(self.questions.values()), 12)
        if self.score_threshold is not None:
            share = float(share >= self.score_threshold)
        return round(share * self.possible, 5)


def nearest(name: str, valid: Iterable[str]) -> str:
    return get_close_matches(name.lower(), list(valid), n=1, cutoff=0)[0]


def read_settings(path: Path) -> Settings:
    try:
        raw = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
    except ValueError as error:
        raise KitError(f"{path} is not valid JSON: {error}") from None
    questions = raw.get("questions") if isinstance(raw, dict) else None
    for name, points in questions.items() if isinstance(questions, dict) else ():
        if points == 0:
            raise KitError(f'{path}: "{name}" has 0 points. To leave it out, remove its line.')
    try:
        return msgspec.convert(raw, Settings)
    except msgspec.ValidationError as error:
        raise KitError(f"{path}: {_explain(str(error))}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keys = [key for key, _ in pairs]
    if repeated := [key for key in keys if keys.count(key) > 1]:
        raise ValueError(f'"{repeated[0]}" is set twice')
    return dict(pairs)


def _explain(error: str) -> str:
    """Add the nearest valid name, or the allowed range, to one of msgspec's messages."""
    problem, _, location = error.partition(" - at `$")
    kind, where = _kind_at(location), location.strip(".`").replace("[...]", " (points)")
    if unknown := re.search(r"unknown field `(.*)`", problem):
        names = [field.name for field in kind.fields]
        names += [
            f"{field.name}.{inner.name}"
            for field in kind.fields
            for inner in getattr(field.type, "fields", ())
        ]
        inside = f" in {where}" if where else ""
        return f'unknown key "{unknown[1]}"{inside}. Did you mean "{nearest(unknown[1], names)}"?'
    if allowed := _IN_WORDS.get(re.sub(r"\d", "", where)) or _allowed(kind):
        return f"{where} must be {allowed}."
    return f"{where}: {problem}." if where else f"{problem}."


def _kind_at(location: str) -> Any:
    kind: Any = inspect.type_info(Settings)
    for step in re.findall(r"\w+|\[", re.sub(r"\[\d+\]", "[", location)):
        if step == "[":
            kind = getattr(kind, "value_type", None) or kind.item_type
        else:
            kind = next(field.type for field in kind.fields if field.name == step)
    return getattr(kind, "types", [kind])[0]


def _allowed(kind: Any) -> str:
    match kind:
        case inspect.IntType():
            return f"a whole number from {kind.ge} to {kind.le}"
        case inspect.FloatType():
            return f"a number from {kind.ge} to {kind.le}"
        case inspect.LiteralType():
            return f"one of: {', '.join(map(str, kind.values))}"
        case inspect.BoolType():
            return "true or false"
    return ""
