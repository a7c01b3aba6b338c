"""Picks the file to grade among all that one student handed in."""

import re
from dataclasses import dataclass

from ..course.folder import Course
from ..errors import Unreadable
from ..intake.entries import CHECKPOINTS, Entry, unpacked
from ..intake.notebook import Notebook, read_notebook
from ..supervisor.answers import Answers
from ..supervisor.client import Allowance, Nursery

MAX_CANDIDATES = 50
# More equally complete notebooks than this may be a class that was taken for one student.
MAX_COPIES = 2
# Browsers add `.txt` or `.json` to a notebook's name, and sometimes drop the suffix altogether.
_MAY_BE_WORK = re.compile(r"(?i)\.(ipynb|py|zip)\b|\.(json|txt)$|^[^.]+$")
_MEANT_AS_WORK = re.compile(r"(?i)\.(ipynb|zip)\b")


@dataclass(frozen=True)
class Choice:
    entry: Entry
    notebook: Notebook
    answers: Answers
    # Why a person should confirm that this is the right file.
    doubts: list[str]

    @property
    def is_autosave(self) -> bool:
        return CHECKPOINTS in self.entry.parts

    @property
    def rank(self) -> tuple[object, ...]:
        """Most answers first. Among equals, a later name is usually a later copy or attempt."""
        is_notebook = any(cell.number for cell in self.notebook.code)
        stem = re.sub(
            r"\d+", lambda digits: digits[0].zfill(20), self.entry.name.rpartition(".")[0]
        )
        return len(self.answers.written), not self.is_autosave, is_notebook, stem


def choose(entries: list[Entry], course: Course, nursery: Nursery) -> Choice:
    """The caller closes the choice's `answers`."""
    limits = course.settings.limits
    files = [entry for entry in unpacked(entries, limits) if entry.parts[-1]]
    if not files:
        raise Unreadable("it holds no files")
    names = "|".join(course.settings.questions)
    defines_an_answer = re.compile(rf"\bdef\s+({names})\b|\b({names})\s*=")
    parsing = Allowance.of(limits)
    candidates: list[Choice] = []
    problems: dict[str, Unreadable] = {}
    for entry in [e for e in files if _MAY_BE_WORK.search(e.parts[-1])] or files[:1]:
        # One worker at a time is enough; a closed candidate starts another if it is chosen.
        if candidates:
            candidates[-1].answers.close()
        if len(candidates) > MAX_CANDIDATES:
            raise Unreadable(f"it holds more than the limit of {MAX_CANDIDATES} notebooks")
        try:
            notebook = read_notebook(entry.name, entry.read(limits.file_mb))
            if not any(defines_an_answer.search(c.source) for c in notebook.code + notebook.prose):
                raise Unreadable("it defines none of this assignment's functions")
            answers = Answers(nursery, course, notebook.code, parsing)
            candidates.append(Choice(entry, notebook, answers, []))
        except Unreadable as cause:
            problems[entry.name] = cause
    meant = [name for name in problems if _MEANT_AS_WORK.search(name.rpartition("/")[2])]
    if not candidates:
        name = (meant or list(problems))[0]
        raise Unreadable(f"{name}: {problems[name]}" if len(files) > 1 else problems[name])
    best = max(candidates, key=lambda candidate: candidate.rank)
    for other in candidates:
        if other is not best:
            other.answers.close()
    rivals = [other.entry.name for other in candidates if _disagrees(other, best)]
    if rivals or best.is_autosave:
        passed_over = f", and not {', '.join(rivals[:5])}, whose answers differ" if rivals else ""
        best.doubts.append(f"Graded {best.entry.name}{passed_over}.")
    equals = {c.entry.name.rpartition(".")[0] for c in candidates if c.rank[:2] == best.rank[:2]}
    if len(equals) > MAX_COPIES and best.answers.written:
        best.doubts.append(
            f"It holds {len(equals)} notebooks. If they are several people's, unzip it."
        )
    if len(best.answers.written) < len(course.settings.questions):
        best.doubts.extend(f"Could not read {name}: {problems[name]}." for name in meant[:5])
    return best


def _disagrees(other: Choice, best: Choice) -> bool:
    if other.is_autosave:
        return False
    chosen = {name: written.fingerprint for name, written in best.answers.written.items()}
    return any(chosen.get(name) != w.fingerprint for name, w in other.answers.written.items())
