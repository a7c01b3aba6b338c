"""Finds the notebooks worth grading among all that one student handed in, and the files beside."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..course.settings import Settings
from ..errors import Unreadable
from ..intake.entries import Entry
from ..intake.listing import CHECKPOINTS, unpacked
from ..intake.notebook import Notebook, read_notebook
from ..wire import MB

MAX_CANDIDATES = 50
# Only the most complete of them are graded, since each can use up all of the time limits.
MAX_GRADED = 6
MAX_FILES_BESIDE, MAX_MB_BESIDE = 100, 1
# Browsers add `.txt` or `.json` to a notebook's name, and sometimes drop the suffix altogether.
_MAY_BE_WORK = re.compile(r"(?i)\.(ipynb|py|zip|tar|tgz|gz|7z|rar)\b|\.(json|txt)$|^[^.]+$")
_MEANT_AS_WORK = re.compile(r"(?i)\.(ipynb|zip|tar|tgz|gz|7z|rar)\b")


@dataclass(frozen=True)
class Candidate:
    entry: Entry
    notebook: Notebook
    # How many answers seem to be written, before any of it has run.
    attempted: int

    @property
    def is_autosave(self) -> bool:
        return CHECKPOINTS in self.entry.parts

    @property
    def preference(self) -> tuple[bool, bool, str]:
        """Among equals, a later name is usually a later copy."""
        is_notebook = any(cell.number for cell in self.notebook.code)
        stem = self.entry.name.rpartition(".")[0]
        return not self.is_autosave, is_notebook, re.sub(r"\d+", lambda n: n[0].zfill(20), stem)


@dataclass(frozen=True)
class Choices:
    files: list[Entry]
    # The most promising first.
    candidates: list[Candidate]
    # Files that were meant as work and cannot be read, as sentences.
    problems: list[str]


def find_candidates(entries: list[Entry], settings: Settings) -> Choices:
    files = [entry for entry in unpacked(entries, settings.limits) if entry.parts[-1]]
    if not files:
        raise Unreadable("it holds no files")
    candidates: list[Candidate] = []
    problems: dict[str, Unreadable] = {}
    likely = [entry for entry in files if _MAY_BE_WORK.search(entry.parts[-1])]
    # Beside a mere text file, such as Blackboard's receipt, it is the other file that was meant.
    if all(entry.name.endswith(".txt") for entry in likely):
        likely[:0] = [entry for entry in files if not entry.name.endswith(".txt")][:1]
    for entry in likely:
        try:
            candidates.append(_candidate(entry, settings))
        except Unreadable as cause:
            problems[entry.name] = cause
        if len(candidates) > MAX_CANDIDATES:
            raise Unreadable(f"it holds more than the limit of {MAX_CANDIDATES} notebooks")
    meant = [name for name in problems if _MEANT_AS_WORK.search(name.rpartition("/")[2])]
    if not candidates:
        name = (meant or list(problems))[0]
        raise Unreadable(f"{name}: {problems[name]}" if len(files) > 1 else problems[name])
    candidates.sort(key=lambda one: (one.attempted, one.preference), reverse=True)
    return Choices(files, candidates, [f"Could not read {n}: {problems[n]}." for n in meant[:5]])


def _candidate(entry: Entry, settings: Settings) -> Candidate:
    notebook = read_notebook(entry.name, entry.read(settings.limits.file_mb))
    text = "\n".join(cell.source for cell in notebook.code + notebook.prose)
    found = {name for name in settings.questions if _is_set_in(text, name)}
    if not found and not re.search(r"import \*|%run\b", text):
        raise Unreadable("it defines none of this assignment's functions")
    stubs = {name for name in found if f'"{name} is not written yet"' in text}
    return Candidate(entry, notebook, len(found - stubs))


def _is_set_in(text: str, name: str) -> bool:
    sets = rf"\b(def|import|as)\s+{name}\b|\b{name}\s*="
    return f"def {name}(" in text or bool(re.search(sets, text))


def files_beside(
    notebook: Entry, files: Sequence[Entry], settings: Settings, released: set[str]
) -> dict[str, bytes]:
    """Return the small files in and below the notebook's folder, less the `released` folders."""
    folder = tuple(part for part in notebook.parts[:-1] if part != CHECKPOINTS)
    beside = {
        "/".join([*entry.parts[len(folder) : -1], entry.own_name or entry.parts[-1]]): entry
        for entry in files
        if entry.parts[: len(folder)] == folder
        and entry is not notebook
        and entry.size <= MAX_MB_BESIDE * MB
        and CHECKPOINTS not in entry.parts
    }
    contents, room = {}, settings.limits.scratch_mb * MB // 4
    wanted = [name for name in beside if name.partition("/")[0] not in released]
    for name in sorted(wanted, key=lambda name: not name.endswith(".py"))[:MAX_FILES_BESIDE]:
        if (room := room - beside[name].size) >= 0:
            try:
                contents[name] = beside[name].read(MAX_MB_BESIDE)
            except Unreadable:
                continue
    return contents
