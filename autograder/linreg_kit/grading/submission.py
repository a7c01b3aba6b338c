"""Grades one submission: every copy of the notebook in it, of which the best counts."""

import hashlib
import re
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ..course.folder import Course
from ..course.suite import TestFile
from ..errors import Unreadable
from ..intake.entries import Entry
from ..intake.written import WrittenAnswer, written_answers
from ..supervisor.client import Nursery
from ..supervisor.givens import Givens
from .choosing import MAX_GRADED, Candidate, Choices, files_beside, find_candidates
from .results import Result, first_few
from .scoring import Scores, score
from .strays import stray_notes

# More equally complete notebooks than this may be a class that was taken for one student.
MAX_COPIES = 2
# What people and programs add to the name of a copy.
_COPY_MARKS = re.compile(r"(?i)copy( of)?\d*|backup|draft|final|new|old|v\d+|\(\d+\)|[\W_]")
_DOCUMENT = re.compile(r"(?i)\.(pdf|docx?|odt|rtf|pages|html?)$|(answer|written).*\.(txt|md)$")


@dataclass(frozen=True)
class _Copy:
    candidate: Candidate
    scores: Scores
    written: list[WrittenAnswer]

    @property
    def name(self) -> str:
        return self.candidate.entry.name

    @property
    def marks(self) -> list[float]:
        """What it earns on each question, and whether it has each written answer."""
        return [q.score for q in self.scores.questions] + [bool(w.answer) for w in self.written]

    @property
    def words(self) -> list[list[str]]:
        return [one.answer.split() for one in self.written]

    @property
    def rank(self) -> tuple[object, ...]:
        earned = sum(question.score for question in self.scores.questions)
        return earned, self.scores.written, sum(self.marks), self.candidate.preference


@dataclass(frozen=True)
class Marker:
    course: Course
    suite: list[TestFile]
    nursery: Nursery

    @cached_property
    def _givens(self) -> Givens:
        return Givens(self.course)

    @cached_property
    def _released(self) -> set[str]:
        """The release's packages. The grader's own copies are used, and not the student's."""
        handed_out = [name for name in self.course.handouts() if name.endswith(".py")]
        return {"selfcheck", "tests", *(name.partition("/")[0] for name in handed_out)}

    def mark(self, entries: list[Entry]) -> Result:
        handed_in = first_few([entry.name for entry in entries], 3)
        try:
            choices = find_candidates(entries, self.course.settings)
            return self._result(choices, list(self._copies(choices)))
        except Unreadable as cause:
            note = f"Could not read {handed_in or 'the submission'}: {cause}."
            return Result("unreadable", file=handed_in, file_notes=[note])
        except Exception as error:
            return our_fault(error, handed_in)

    def _copies(self, choices: Choices) -> Iterator[_Copy]:
        for position, candidate in enumerate(choices.candidates[:MAX_GRADED]):
            notebook, files = candidate.notebook, {}
            if len(choices.files) > 1:
                settings = self.course.settings
                files = files_beside(candidate.entry, choices.files, settings, self._released)
            try:
                scores = score(notebook, files, self.course, self.suite, self.nursery, self._givens)
            except Unreadable as cause:
                if not position:
                    raise
                choices.problems.append(f"Could not read {candidate.entry.name}: {cause}.")
            else:
                yield _Copy(candidate, scores, written_answers(notebook, self.course))

    def _result(self, choices: Choices, copies: list[_Copy]) -> Result:
        best = max(copies, key=lambda copy: copy.rank)
        notebook, scores = best.candidate.notebook, best.scores
        doubts = [*_choice_doubts(choices, copies, best), *scores.file_doubts]
        doubts += stray_notes(notebook.course, self.course)
        rivals = [copy.name for copy in copies if _is_rival(copy, best)]
        chosen = [f"Graded {best.name}, and not {', '.join(rivals)}."] if rivals else []
        documents = [entry.name for entry in choices.files if _DOCUMENT.search(entry.parts[-1])]
        code = repr([cell.source for cell in notebook.code])
        return Result(
            "review" if doubts or scores.staff_doubts else "graded",
            file=best.name,
            total=self.course.settings.total(sum(question.score for question in scores.questions)),
            questions=scores.questions,
            written_answers=best.written,
            documents=documents[:3],
            fingerprint=hashlib.sha256(code.encode()).hexdigest(),
            file_notes=chosen + doubts,
            staff_notes=scores.staff_doubts + scores.staff_notes,
            course=notebook.course,
            notebook=notebook,
        )


def _is_rival(copy: _Copy, best: _Copy) -> bool:
    differs = (copy.marks, copy.words) != (best.marks, best.words)
    return differs and bool(copy.scores.written) and not copy.candidate.is_autosave


def _choice_doubts(choices: Choices, copies: list[_Copy], best: _Copy) -> Iterator[str]:
    if best.candidate.is_autosave:
        yield f"Graded {best.name}, an automatic copy, which earns more than the saved notebook."
    for copy in (copy for copy in copies if _is_rival(copy, best)):
        if any(a > b for a, b in zip(copy.marks, best.marks)):
            yield f"{copy.name} earns less in all, but has an answer that {best.name} lacks."
        elif copy.marks == best.marks:
            yield f"{copy.name} earns as much, and has other written answers."
    equals = {
        _COPY_MARKS.sub("", one.entry.name.rpartition(".")[0])
        for one in choices.candidates
        if one.attempted >= best.candidate.attempted and not one.is_autosave
    }
    if len(equals) > MAX_COPIES and best.scores.written:
        yield f"It holds {len(equals)} notebooks. If they are several people's, unzip it."
    if any(question.score < question.possible for question in best.scores.questions):
        yield from choices.problems


def our_fault(error: BaseException, file: str = "") -> Result:
    return Result(
        "error",
        file=file,
        file_notes=["The autograder failed, through no fault of the submission. It has no score."],
        staff_notes=["".join(traceback.format_exception(error, limit=-2)).strip()],
    )
