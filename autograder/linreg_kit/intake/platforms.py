"""Recognises whose work each file is, from the names that platforms give them."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from ..errors import Unreadable
from .entries import CHECKPOINTS, Entry, to_text

GRADESCOPE_INDEX = "submission_metadata.yml"
MAX_INDEX_MB = 1024

_NAMES = {
    "moodle": r"(?P<name>[^_]+)_(?P<id>\d*)_?assignsubmission_[a-z]+.*",
    "blackboard": r"(?P<id>.+_.+)_attempt_\d{4}(-\d\d){4}.*",
    "brightspace": r"(?P<id>\d+)-\d+ - (\d+ - )?(?P<name>.+?) - .*\d{4}.*",
    "canvas-anonymous": r"(?P<late>(?i:late)_)?anon_(?P<id>[^\W_]+)_(\d+_.+|(text|link)\.html)",
    "canvas": r"(?P<name>\w*?)_(?P<late>(?i:late)_)?(?P<id>[1-9]\d*)_"
    r"((?P<file>[1-9]\d*)_.+|(text|link)\.html)",
}
_PATTERNS = {platform: re.compile(pattern, re.DOTALL) for platform, pattern in _NAMES.items()}
SUFFIXES = re.compile(r"(?i)(\.(ipynb|py|zip|json|txt))+$")


@dataclass(frozen=True)
class Student:
    id: str
    name: str = ""
    # Their line in the gradebook, if they were found there.
    row: int | None = None


@dataclass
class Submission:
    students: list[Student]
    entries: list[Entry]
    platform: str = "files"
    late: bool = False
    # What Moodle called its folder, which is where feedback must go back.
    folder: str = ""
    # Reasons, found before grading, why a person should look.
    doubts: list[str] = field(default_factory=list)


def top_items(entries: list[Entry]) -> dict[str, list[Entry]]:
    items = defaultdict(list)
    for entry in entries:
        if entry.parts[0] != CHECKPOINTS:
            items[entry.parts[0]].append(entry)
    return items


def _recognise(items: Iterable[str]) -> dict[str, tuple[str, dict[str, str]]]:
    known = {}
    for item in items:
        for platform, pattern in _PATTERNS.items():
            if match := pattern.fullmatch(item):
                known[item] = platform, match.groupdict("")
                break
    # `hw_1_2_ana` and `hw_1_2_bo` only look like Canvas's names, which never share a file id.
    canvas = {item: found for item, (platform, found) in known.items() if platform == "canvas"}
    files = Counter((found["id"], found["file"]) for found in canvas.values())
    names = Counter(id_ for id_, _ in {(found["id"], found["name"]) for found in canvas.values()})
    for item, found in canvas.items():
        if names[found["id"]] > 1 or (found["file"] and files[found["id"], found["file"]] > 1):
            del known[item]
    return known


def is_download(entries: list[Entry]) -> bool:
    items = top_items(entries)
    return GRADESCOPE_INDEX in items or 2 * len(_recognise(items)) >= max(len(items), 1)


def by_item(entries: list[Entry]) -> Iterator[Submission]:
    items = top_items(entries)
    if GRADESCOPE_INDEX in items:
        yield from _gradescope(items)
        return
    known = _recognise(items)
    heads = {found["id"] for platform, found in known.values() if platform == "blackboard"}
    # Titles and usernames may both hold underscores, but only the title is the same for all.
    title = os.path.commonprefix(list(heads)).rpartition("_")[0] + "_"  # noqa: RUF071
    for item, inside in items.items():
        if item in known:
            platform, found = known[item]
            id_, name = found["id"], found.get("name", "")
            student = Student(
                id_.removeprefix(title) if platform == "blackboard" else id_ or name, name
            )
            folder = item.partition("assignsubmission_")[0] if platform == "moodle" else ""
            yield Submission([student], inside, platform, bool(found.get("late")), folder)
        elif not (item == "index.html" and any(p == "brightspace" for p, _ in known.values())):
            is_file = len(inside[0].parts) == 1
            stem = (SUFFIXES.sub("", item) if SUFFIXES.search(item) else Path(item).stem) or item
            yield Submission([Student(stem if is_file else item)], inside)


def _gradescope(items: dict[str, list[Entry]]) -> Iterator[Submission]:
    # The base loader keeps every value as text, and so keeps an id's leading zeros.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    cause = "names no student for it"
    try:
        text = to_text(items.pop(GRADESCOPE_INDEX)[0].read(MAX_INDEX_MB))
        index = yaml.load(re.sub(r"(?m)^\.\.\.\r?$", "", text), loader)
        people = {folder: about.get(":submitters") or [] for folder, about in index.items()}
    except (Unreadable, yaml.YAMLError, AttributeError) as error:
        people, cause = {}, f"cannot be read ({' '.join(str(error).split())})"
    for folder in {**people, **items}:
        students = [
            Student(_first_given(one, ":sid", ":email") or folder, _first_given(one, ":name"))
            for one in people.get(folder, ())
        ]
        submission = Submission(students or [Student(folder)], items.get(folder, []), "gradescope")
        submission.doubts += [] if students else [f"Gradescope's {GRADESCOPE_INDEX} {cause}"]
        yield submission


def _first_given(person: dict[str, str], *keys: str) -> str:
    return next((person[key] for key in keys if person.get(key, "") not in ("", "~", "null")), "")
