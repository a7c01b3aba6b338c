"""Grades one submission. Every verdict is made here, in the trusted process."""

import hashlib
import re
import traceback
from contextlib import closing
from dataclasses import dataclass

from ..checks.diagnose import BANNED
from ..checks.observe import Env, Error
from ..checks.question import NO_CREDIT_NEEDED
from ..course.folder import Course
from ..course.suite import TestFile
from ..errors import Unreadable
from ..intake.entries import Entry
from ..intake.notebook import Notebook
from ..intake.written import written_answers
from ..supervisor.client import Nursery
from .choosing import Choice, choose
from .results import CheckResult, QuestionResult, Result

_NOTEWORTHY: dict[str | None, str] = {
    BANNED: "relies on a banned library.",
    "missing-package": "needs a package that the grader does not have.",
}


@dataclass(frozen=True)
class Marker:
    course: Course
    suite: list[TestFile]
    nursery: Nursery

    def mark(self, entries: list[Entry]) -> Result:
        handed_in = ", ".join(entry.name for entry in entries[:3]) + ", ..." * (len(entries) > 3)
        try:
            choice = choose(entries, self.course, self.nursery)
            with closing(choice.answers):
                return self._score(choice)
        except Unreadable as cause:
            note = f"Could not read {handed_in or 'the submission'}: {cause}."
            return Result("unreadable", file=handed_in, file_notes=[note])
        except Exception as error:
            return our_fault(error, handed_in)

    def _score(self, choice: Choice) -> Result:
        answers = choice.answers
        defined = [name for name, written in answers.written.items() if not written.doubtful]
        unwritten = [file.name for file in self.suite if file.name not in defined]
        in_markdown = _in_markdown(choice.notebook, unwritten)
        env = answers.env(in_markdown)
        # All public cases come first, so that no hidden input can colour what they report.
        public = [
            next((case.failure(env) for case in file.cases if not case.hidden), None)
            for file in self.suite
        ]
        hanging = answers.breaches()
        questions: list[QuestionResult] = []
        for file, failure in zip(self.suite, public):
            right = [earlier.name for earlier in questions if earlier.score == earlier.possible]
            file.question.next_student(right, hangs=file.name in hanging)
            written = answers.written.get(file.name)
            questions.append(_question(file, env, failure, written.code if written else ""))
        doubts = choice.doubts + [
            f"{name} is in a Markdown cell ({error.place}), so it was not scored."
            for name, error in in_markdown.items()
        ]
        stops = answers.breaches()
        lost = [question.name for question in questions if question.score < question.possible]
        notes = [f"{name} {stops[name].message}." for name in lost if name in stops]
        notes += [
            f"{q.name} {_NOTEWORTHY[q.mistake]}" for q in questions if q.mistake in _NOTEWORTHY
        ]
        # The wall clock depends on how busy the machine was, so it alone must not settle a grade.
        clocked_out = any(stops[name].kind == "Backstop" for name in lost if name in stops)
        return Result(
            "review" if doubts or clocked_out else "graded",
            file=choice.entry.name,
            total=self.course.settings.total(sum(question.score for question in questions)),
            questions=questions,
            written_answers=written_answers(choice.notebook, self.course),
            fingerprint=hashlib.sha256(
                repr([c.source for c in choice.notebook.code]).encode()
            ).hexdigest(),
            file_notes=doubts,
            staff_notes=notes,
        )


def our_fault(error: BaseException, file: str = "") -> Result:
    return Result(
        "error",
        file=file,
        file_notes=["The autograder failed, through no fault of the submission. It has no score."],
        staff_notes=["".join(traceback.format_exception(error, limit=-2)).strip()],
    )


def _in_markdown(notebook: Notebook, names: list[str]) -> dict[str, Error]:
    return {
        name: Error("Markdown", place=f"cell {cell.number}")
        for name in names
        for cell in notebook.prose
        if re.search(rf"(?m)^[ \t#]*(def\s+{name}\s*\(|{name}\s*=\s*lambda)", cell.source)
    }


def _question(file: TestFile, env: Env, public: AssertionError | None, code: str) -> QuestionResult:
    hidden = [case for case in file.cases if case.hidden]
    failures = [case.failure(env) for case in hidden]
    case, first = next(((c, f) for c, f in zip(hidden, failures) if f), (None, None))
    mistake = getattr(first, "diagnosis", None)
    checks = [
        CheckResult(case.name, case.points, not failure and mistake != BANNED)
        for case, failure in zip(hidden, failures)
    ]
    feedback = [str(first) or f'It failed the check "{case.name}".'] if case else []
    if file.question.credit_note != NO_CREDIT_NEEDED:
        feedback.append(str(file.question.credit_note))
    return QuestionResult(
        file.name,
        score=round(sum(check.points for check in checks if check.passed), 5),
        possible=round(sum(check.points for check in checks), 5),
        feedback="\n\n".join(feedback),
        mistake=mistake,
        public_feedback=str(public or ""),
        code=code,
        checks=checks,
    )
