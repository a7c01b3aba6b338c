"""Decides whether each input is one student's work or a class's."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import KitError
from .downloads import SUFFIXES, fold_in_loose_files, is_download, latest_attempts, split, top_items
from .entries import Entry, file_entry, tidy_name
from .gradebook import Gradebook
from .listing import class_entries, folder_entries
from .platforms import Student, Submission

_RELEASE_FOLDER = "selfcheck"
# A name made of only these words is one student's file or folder, and is not a person's name.
_OWN_WORDS = re.compile(
    "my|mine|starter|assignment|release|original|copy|final|draft|old|new|backup|untitled|work"
    "|solutions?|answers?|lab|hw|homework|scratch|notes|tests?|helpers?|utils|data|of|v"
)
# Among several inputs, a zip needs this many people in it to be taken for a class.
_CLASS_AMONG_OTHERS = 5


def find_submissions(
    inputs: Iterable[Path],
    skip: frozenset[Path],
    gradebook: Gradebook | None = None,
    notebook: str = "",
) -> list[Submission]:
    """`skip` holds paths among the inputs that are not work. `notebook` is the starter's name."""
    paths = list(dict.fromkeys(Path(os.path.abspath(given)) for given in inputs))
    starter = Path(notebook).stem
    opener = _Opener(skip, 2 if len(paths) == 1 else _CLASS_AMONG_OTHERS, starter)
    enrolled = {person.id for person in gradebook.people} if gradebook else set()
    found: list[Submission] = []
    alone: list[tuple[Submission, Path]] = []
    for path in paths:
        if not path.exists():
            raise KitError(f"{path} does not exist.")
        listings = opener.folder(path) if path.is_dir() else [opener.file(path)]
        submissions = [one for entries in listings for one in split(entries, enrolled)]
        if len(submissions) == 1 and submissions[0].platform == "files":
            alone.append((submissions[0], path if path.is_dir() else path.parent))
        found += submissions
    _name_after_folders(alone, starter)
    return fold_in_loose_files(latest_attempts(found), lambda student: student.id)


def _name_after_folders(alone: list[tuple[Submission, Path]], starter: str) -> None:
    """Where a file's name does not say whose it is, as in `ana/lab.ipynb`, use its folder."""
    ids = Counter(submission.students[0].id for submission, _ in alone)
    folders = Counter(folder for _, folder in alone)
    for submission, folder in alone:
        id_ = submission.students[0].id
        if len(alone) > 1 and folders[folder] == 1 and (ids[id_] > 1 or id_ == starter):
            submission.students = [Student(tidy_name(folder.name) or id_)]


@dataclass(frozen=True)
class _Opener:
    """Lists an input so that each file or folder at the top of a listing is one student's."""

    skip: frozenset[Path]
    smallest_class: int
    starter: str

    def file(self, path: Path) -> list[Entry]:
        entry = file_entry(path)
        return self._class_in(class_entries(entry), self.smallest_class) or [entry]

    def folder(self, path: Path) -> list[list[Entry]]:
        entries = folder_entries(path.resolve(), self.skip)
        items = top_items(entries)
        if _RELEASE_FOLDER in items:
            return [[replace(e, parts=(tidy_name(path.name), *e.parts)) for e in entries]]
        if found := self._class_in(entries, self.smallest_class, only_wrapped=True):
            return [found]
        # Downloads, one per section, perhaps with a gradebook or emailed files beside them.
        work = [entry for entry in entries if entry.looks_like_work]
        zips = {
            e: self._class_in(class_entries(e), _CLASS_AMONG_OTHERS)
            for e in work
            if not e.parts[1:]
        }
        if not all(map(zips.get, work)):
            names = {SUFFIXES.sub("", item) for item in items}
            zips = {e: inside for e, inside in zips.items() if _is_surely_download(inside, names)}
        return [*zips.values(), [entry for entry in entries if entry not in zips]]

    def _class_in(
        self, entries: list[Entry], least: int, only_wrapped: bool = False
    ) -> list[Entry]:
        """Return `entries` less any wrapping folders if they look like a class, or else nothing."""
        for depth, level in enumerate(_unwrapped(entries)):
            if is_download(level) or ((depth or not only_wrapped) and self._people(level) >= least):
                return level
        return []

    def _people(self, entries: list[Entry]) -> int:
        """Count the top-level items that hold work, or return 0 if they look like one person's."""
        items = top_items(entries)

        def holding(*suffixes: str) -> set[str]:
            return {
                SUFFIXES.sub("", item)
                for item, inside in items.items()
                if any(entry.name.lower().endswith(suffixes) for entry in inside)
            }

        work = {name.lower() for name in holding(".ipynb", ".zip") or holding(".py")}
        starter = set(_words(self.starter))
        own = sum(
            bool(words) and all(word in starter or _OWN_WORDS.fullmatch(word) for word in words)
            for words in map(_words, work)
        )
        return len(work) if _RELEASE_FOLDER not in items and len(work) > 1 + 3 * own else 0


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.lower())


def _is_surely_download(entries: list[Entry], neighbours: set[str]) -> bool:
    """One name in a student's own zip can look like a platform's by chance."""
    ids = {one.students[0].id for one in split(entries)} if is_download(entries) else set()
    return len(ids) > 1 or bool(ids & neighbours)


def _unwrapped(entries: list[Entry]) -> Iterator[list[Entry]]:
    yield entries
    while len(top_items(entries)) == 1 and all(len(entry.parts) > 1 for entry in entries):
        entries = [replace(entry, parts=entry.parts[1:]) for entry in entries if entry.parts[1]]
        yield entries
