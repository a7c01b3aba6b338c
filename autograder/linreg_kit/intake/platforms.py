"""Recognises whose work each file is, from the layout of a folder or a platform's download."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import yaml

from ..course import NOTEBOOK
from ..errors import KitError, Unreadable
from .entries import CHECKPOINTS, Entry, file_entry, folder_entries, to_text, zip_entries

GRADESCOPE_INDEX = "submission_metadata.yml"
MAX_INDEX_MB = 1024

_NAMES = {
    "moodle": r"(?P<name>[^_]+)_(?P<id>\d*)_?assignsubmission_[a-z]+.*",
    "blackboard": r"(?P<id>.+_.+)_attempt_\d{4}-[\d-]+.*",
    "brightspace": r"(?P<id>\d+)-\d+ - (\d+ - )?(?P<name>.+?) - .*\d{4}.*",
    "canvas-anonymous": r"(?P<late>(?i:late)_)?anon_(?P<id>[^\W_]+)_(\d+_.+|(text|link)\.html)",
    "canvas": r"(?P<name>\w*?)_(?P<late>(?i:late)_)?(?P<id>[1-9]\d*)_"
    r"((?P<file>[1-9]\d*)_.+|(text|link)\.html)",
}
_PATTERNS = {platform: re.compile(pattern, re.DOTALL) for platform, pattern in _NAMES.items()}
_SUFFIXES = re.compile(r"(?i)(\.(ipynb|py|zip|json|txt))+$")
_RELEASE_FOLDER = "selfcheck"
# What one student calls their files and folders, as opposed to what a class's are called.
_OWN_WORK = re.compile(
    rf"(?i)^{Path(NOTEBOOK).stem}(\W.*)?$|^(my)?[\W_]*(starter|assignment|release|original|copy|"
    r"final|draft|old|backup|untitled|work|solution|lab|v\d)"
)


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


def find_submissions(inputs: Iterable[Path], skip: frozenset[Path]) -> list[Submission]:
    """`skip` holds paths that lie among the inputs but are not students' work."""
    found: dict[object, Submission] = {}
    alone: list[tuple[Submission, Path]] = []
    for path in dict.fromkeys(Path(os.path.abspath(given)) for given in inputs):
        if not path.exists():
            raise KitError(f"{path} does not exist.")
        submissions = _from_path(path, skip)
        if len(submissions) == 1 and submissions[0].platform == "files":
            alone.append((submissions[0], path if path.is_dir() else path.parent))
        for submission in submissions:
            # A platform's id names one person, whose files may come from several inputs.
            on_platform = submission.platform in _PATTERNS
            key = (submission.platform, submission.students[0]) if on_platform else len(found)
            if earlier := found.get(key):
                earlier.entries += submission.entries
                earlier.late |= submission.late
            else:
                found[key] = submission
    _name_after_folders(alone)
    return list(found.values())


def _name_after_folders(alone: list[tuple[Submission, Path]]) -> None:
    """Where a file's name does not say whose it is, as in `ana/lab.ipynb`, use its folder."""
    ids = Counter(submission.students[0].id for submission, _ in alone)
    folders = Counter(folder for _, folder in alone)
    for submission, folder in alone:
        id_ = submission.students[0].id
        if len(alone) > 1 and folders[folder] == 1 and (ids[id_] > 1 or id_ == Path(NOTEBOOK).stem):
            submission.students = [Student(folder.name or id_)]


def _from_path(path: Path, skip: frozenset[Path]) -> list[Submission]:
    if path.is_dir():
        entries = list(folder_entries(path.resolve(), skip))
        if len(entries) == 1 and entries[0].is_zip and len(entries[0].parts) == 1:
            path = path if entries[0].hazard else Path(str(entries[0].source))
    if path.is_dir():
        alone, is_class = entries, not any(e.parts[0] == _RELEASE_FOLDER for e in entries)
    else:
        alone, is_class = [file_entry(path)], False
        try:
            entries = zip_entries(path) if alone[0].is_zip else []
        except Unreadable:
            entries = []
    for level in _levels(entries):
        if _is_download(level):
            return list(_by_item(level))
        if not path.is_dir() and _looks_like_a_class(level):
            return list(_by_item(level))
    if is_class:
        return list(_by_item(entries))
    return list(_by_item(alone)) if path.is_file() else [Submission([Student(path.name)], alone)]


def _levels(entries: list[Entry]) -> Iterator[list[Entry]]:
    """Yield the entries, then the same without each folder that wraps them all."""
    yield entries
    while len({e.parts[0] for e in entries}) == 1 and all(len(e.parts) > 1 for e in entries):
        entries = [replace(entry, parts=entry.parts[1:]) for entry in entries]
        yield entries


def _items(entries: list[Entry]) -> dict[str, list[Entry]]:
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


def _is_download(entries: list[Entry]) -> bool:
    items = _items(entries)
    return GRADESCOPE_INDEX in items or 2 * len(_recognise(items)) >= max(len(items), 1)


def _looks_like_a_class(entries: list[Entry]) -> bool:
    items = _items(entries)
    work = [
        _SUFFIXES.sub("", item)
        for item, inside in items.items()
        if any(entry.name.lower().endswith((".ipynb", ".zip")) for entry in inside)
    ]
    own = sum(bool(_OWN_WORK.search(name)) for name in work)
    return _RELEASE_FOLDER not in items and len(set(work)) > 1 + 3 * own


def _by_item(entries: list[Entry]) -> Iterator[Submission]:
    items = _items(entries)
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
            stem = (_SUFFIXES.sub("", item) if _SUFFIXES.search(item) else Path(item).stem) or item
            yield Submission([Student(stem if is_file else item)], inside)


def _gradescope(items: dict[str, list[Entry]]) -> Iterator[Submission]:
    # The base loader keeps every value as text, and so keeps an id's leading zeros.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        text = to_text(items.pop(GRADESCOPE_INDEX)[0].read(MAX_INDEX_MB))
        index = yaml.load(re.sub(r"(?m)^\.\.\.\r?$", "", text), loader)
        people = {folder: about.get(":submitters") or [] for folder, about in index.items()}
    except (Unreadable, yaml.YAMLError, AttributeError) as error:
        raise KitError(f"{GRADESCOPE_INDEX} cannot be read: {error}. Export it again.") from None
    for folder in {**people, **items}:
        students = [
            Student(_first_given(one, ":sid", ":email") or folder, _first_given(one, ":name"))
            for one in people.get(folder, ())
        ]
        submission = Submission(students or [Student(folder)], items.get(folder, []), "gradescope")
        submission.doubts += [] if students else [f"{GRADESCOPE_INDEX} names no student for it"]
        yield submission


def _first_given(person: dict[str, str], *keys: str) -> str:
    return next((person[key] for key in keys if person.get(key, "") not in ("", "~", "null")), "")
