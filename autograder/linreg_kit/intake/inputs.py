"""Decides whether each input is one student's work or a class's."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from ..course.folder import NOTEBOOK
from ..errors import KitError, Unreadable
from .entries import Entry, file_entry, folder_entries, tidy_name, zip_entries
from .platforms import SUFFIXES, Student, Submission, by_item, is_download, top_items

_RELEASE_FOLDER = "selfcheck"
# A name made of only these words is one student's file or folder, and is not a person's name.
_OWN_WORDS = re.compile(
    Path(NOTEBOOK).stem.replace("_", "|")
    + "|my|mine|starter|assignment|release|original|copy|final|draft|old|new|backup|untitled|work"
    + "|solutions?|answers?|lab|hw|homework|scratch|notes|tests?|helpers?|utils|data|of|v"
)
# Among several inputs, a zip needs this many people in it to be taken for a class.
_CLASS_AMONG_OTHERS = 5


def find_submissions(inputs: Iterable[Path], skip: frozenset[Path]) -> list[Submission]:
    """`skip` holds paths that lie among the inputs but are not students' work."""
    paths = list(dict.fromkeys(Path(os.path.abspath(given)) for given in inputs))
    smallest = 2 if len(paths) == 1 else _CLASS_AMONG_OTHERS
    found: dict[object, Submission] = {}
    alone: list[tuple[Submission, Path]] = []
    for path in paths:
        if not path.exists():
            raise KitError(f"{path} does not exist.")
        submissions = (
            _from_folder(path, skip, smallest) if path.is_dir() else _from_file(path, smallest)
        )
        if len(submissions) == 1 and submissions[0].platform == "files":
            alone.append((submissions[0], path if path.is_dir() else path.parent))
        for submission in submissions:
            # A platform's id names one person, whose files may come from several inputs.
            on_platform = submission.platform not in ("files", "gradescope")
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
            submission.students = [Student(tidy_name(folder.name) or id_)]


def _from_file(path: Path, smallest_class: int) -> list[Submission]:
    entry = file_entry(path)
    return _as_class(_inside(entry), smallest_class) or list(by_item([entry]))


def _from_folder(path: Path, skip: frozenset[Path], smallest_class: int) -> list[Submission]:
    entries = list(folder_entries(path.resolve(), skip))
    if _RELEASE_FOLDER in top_items(entries):
        return [Submission([Student(tidy_name(path.name))], entries)]
    if found := _as_class(entries, smallest_class, only_wrapped=True):
        return found
    # A folder of downloads, one per section, perhaps with a gradebook beside them.
    work = [
        entry for entry in entries if entry.is_zip or entry.name.lower().endswith((".ipynb", ".py"))
    ]
    downloads = []
    for entry in work:
        if not (
            len(entry.parts) == 1 and (students := _as_class(_inside(entry), _CLASS_AMONG_OTHERS))
        ):
            return list(by_item(entries))
        downloads += students
    return downloads + list(by_item([entry for entry in entries if entry not in work]))


def _inside(entry: Entry) -> list[Entry]:
    try:
        return zip_entries(entry.source) if entry.is_zip and not entry.hazard else []
    except Unreadable:
        return []


def _as_class(entries: list[Entry], smallest: int, only_wrapped: bool = False) -> list[Submission]:
    """Split `entries` into students if they look like a class, inside any wrapping folders."""
    for depth, level in enumerate(_unwrapped(entries)):
        if is_download(level) or ((depth or not only_wrapped) and _people_in(level) >= smallest):
            return list(by_item(level))
    return []


def _unwrapped(entries: list[Entry]) -> Iterator[list[Entry]]:
    yield entries
    while len(top_items(entries)) == 1 and all(len(entry.parts) > 1 for entry in entries):
        entries = [replace(entry, parts=entry.parts[1:]) for entry in entries if entry.parts[1]]
        yield entries


def _people_in(entries: list[Entry]) -> int:
    """Count the top-level items that hold work, or return 0 if they look like one person's."""
    items = top_items(entries)

    def holding(*suffixes: str) -> set[str]:
        return {
            SUFFIXES.sub("", item).lower()
            for item, inside in items.items()
            if any(entry.name.lower().endswith(suffixes) for entry in inside)
        }

    work = holding(".ipynb", ".zip") or holding(".py")
    words = [re.findall(r"[^\W\d_]+", name) for name in work]
    own = sum(bool(some) and all(map(_OWN_WORDS.fullmatch, some)) for some in words)
    return len(work) if _RELEASE_FOLDER not in items and len(work) > 1 + 3 * own else 0
