"""Scores one notebook: each answer at the two moments, of which the better counts."""

import re
from collections import UserString
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

from ..checks.diagnose import BANNED
from ..checks.failure import Error, Line, Reason
from ..course.folder import Course
from ..course.suite import TestFile
from ..intake.notebook import Notebook
from ..supervisor.answers import Answers
from ..supervisor.client import Nursery
from ..supervisor.first_look import first_look
from ..supervisor.givens import Givens, WarmUp
from ..supervisor.replies import Censor
from ..supervisor.session import Session
from ..wire import Answer, Load
from .doubts import doubt_about, note_on
from .follow_through import NO_CREDIT_NEEDED, Sitting
from .results import CheckResult, QuestionResult

MAX_SHOWN_CODE = 10_000
# What a later cell can cause without touching a name: by `np.seterr`, `os.chdir` or a full memory.
_FROM_SETTINGS = ("FloatingPointError", "FileNotFoundError", "PermissionError", "MemoryError")


@dataclass(frozen=True)
class Scores:
    questions: list[QuestionResult]
    # How many of the answers are written.
    written: int
    # Reasons for a person to look, which students may see, and those that only staff may.
    file_doubts: list[str]
    staff_doubts: list[str]
    staff_notes: list[str]


def score(
    notebook: Notebook,
    files: Mapping[str, bytes],
    course: Course,
    suite: Sequence[TestFile],
    nursery: Nursery,
    givens: Givens,
) -> Scores:
    def run(load: Load, warm_up: WarmUp) -> "closing[_Moments]":
        session = Session(nursery, load, warm_up)
        return closing(_Moments(session, course, Censor(notebook.code, files)))

    load, warm_up = givens.for_notebook(notebook.code, files)
    first = None
    if brief := first_look(notebook.code, files, course, givens, warm_up.weight):
        with run(*brief) as moments:
            first = _scores(notebook, suite, moments) if _is_promising(suite, moments.end) else None
    if first and all(question.score == question.possible for question in first.questions):
        return first
    with run(load, warm_up) as moments:
        scores = _scores(notebook, suite, moments)
    if not first:
        return scores
    # Students see the public results at once, so those must not show how the first look ended.
    pairs = zip(scores.questions, first.questions)
    questions = [replace(one, public_feedback=seen.public_feedback) for one, seen in pairs]
    return replace(scores, questions=questions)


def _is_promising(suite: Sequence[TestFile], answers: Answers) -> bool:
    # A definition that did not run may have needed a cell that was left out.
    if any(answer.setbacks for answer in answers.found.values()):
        return False
    sittings = (_sitting(file, answers) for file in suite)
    return not any(trial.fails for one in sittings for trial in one.public_trials)


def _scores(notebook: Notebook, suite: Sequence[TestFile], moments: "_Moments") -> Scores:
    in_markdown = _withhold_markdown(notebook, moments.end)
    # All public cases come first, so that no hidden input can colour what they report.
    public = [_public_feedback(file, moments) for file in suite]
    moments.censor.seal()
    questions = [
        _with_code(replace(question, public_feedback=told), notebook, moments.end.found)
        for question, told in zip(_hidden_results(suite, moments), public)
    ]
    lost = [question for question in questions if question.score < question.possible]
    doubts = {question.name: doubt_about(question, notebook, moments.end) for question in lost}
    return Scores(
        questions,
        sum(answer.cell is not None for answer in moments.end.found.values()),
        in_markdown,
        list(filter(None, doubts.values())),
        [note for q in lost if not doubts[q.name] and (note := note_on(q, moments.end))],
    )


class _Moments:
    """The end of a notebook's run, and the earlier moments. Each has a worker of its own."""

    def __init__(self, session: Session, course: Course, censor: Censor) -> None:
        self.censor = censor
        self._start = partial(Answers, session, course, censor)
        self.end = self._start(None)
        self._earlier: dict[int, Answers] = {}

    def close(self) -> None:
        self.end.close()

    def of(self, name: str) -> Generator[Answers, None, None]:
        """Yield the end, then if it may differ, the moment just after the answer's last cell."""
        yield self.end
        answer = self.end.found[name]
        upset = any(error.family in _FROM_SETTINGS for error in self.end.errors[name])
        if (until := answer.moment) is not None and (upset or not answer.settled):
            if until not in self._earlier:
                self._earlier[until] = self._start(until)
            with closing(self._earlier[until]) as earlier:
                yield earlier


def _sitting(file: TestFile, answers: Answers) -> Sitting:
    """Ask before any case runs, so that the student gets a note of credit of their own."""
    return file.question.sitting(answers.env, UserString(NO_CREDIT_NEEDED))


def _withhold_markdown(notebook: Notebook, answers: Answers) -> list[str]:
    doubts = []
    for name in [name for name, answer in answers.found.items() if answer.cell is None]:
        defines = re.compile(rf"(?m)^[ \t#]*(def\s+{name}\s*\(|{name}\s*=\s*lambda)")
        if cell := next((cell for cell in notebook.prose if defines.search(cell.source)), None):
            answers.withhold(name, Error(Reason.MARKDOWN, lines=(Line(cell.label, 1),)))
            doubts.append(f"{name} is in a Markdown cell ({cell.label}), so it was not scored.")
    return doubts


def _public_feedback(file: TestFile, moments: _Moments) -> str:
    failures = []
    with closing(moments.of(file.name)) as each:
        for answers in each:
            _sitting(file, answers)
            failure = next(case for case in file.cases if not case.hidden).failure(answers.env)
            if not failure:
                return ""
            failures.append((_gave_values(file, answers), str(failure)))
    return max(failures, key=lambda failure: failure[0])[1]


def _gave_values(file: TestFile, answers: Answers) -> bool:
    """Of two failures, a wrong value says more than an error, which may be a name not yet set."""
    return not any(trial.outcome.error for trial in _sitting(file, answers).public_trials)


def _hidden_results(suite: Sequence[TestFile], moments: _Moments) -> Iterator[QuestionResult]:
    right_at_the_end: list[str] = []
    for file in suite:
        results = []
        with closing(moments.of(file.name)) as each:
            for answers in each:
                at_the_end = answers is moments.end
                result = _question(file, answers, right_at_the_end if at_the_end else ())
                results.append(((result.score, _gave_values(file, answers)), result))
                if result.score == result.possible:
                    right_at_the_end += [file.name] if at_the_end else []
                    break
        yield max(results, key=lambda pair: pair[0])[1]


def _question(file: TestFile, answers: Answers, right: Collection[str]) -> QuestionResult:
    sitting = _sitting(file, answers)
    sitting.right = right
    outcomes = [(case, case.failure(answers.env)) for case in file.cases if case.hidden]
    failed = [(case, failure) for case, failure in outcomes if failure]
    # A banned result on any case forfeits them all.
    failed.sort(key=lambda pair: getattr(pair[1], "diagnosis", None) != BANNED)
    mistake = getattr(failed[0][1], "diagnosis", None) if failed else None
    checks = [
        CheckResult(case.name, case.points, not failure and mistake != BANNED)
        for case, failure in outcomes
    ]
    feedback = [str(why) or f'It failed the check "{case.name}".' for case, why in failed[:1]]
    if sitting.note != NO_CREDIT_NEEDED:
        feedback.append(str(sitting.note))
    return QuestionResult(
        file.name,
        score=round(sum(check.points for check in checks if check.passed), 5),
        possible=round(sum(check.points for check in checks), 5),
        feedback="\n\n".join(feedback),
        mistake=mistake,
        public_feedback="",
        code="",
        checks=checks,
    )


def _with_code(
    question: QuestionResult, notebook: Notebook, found: Mapping[str, Answer]
) -> QuestionResult:
    answer = found[question.name]
    broken = [line.file for error in answer.setbacks[:1] for line in error.lines[:1]]
    cell = next(
        (
            cell
            for cell in notebook.code
            if cell.number == answer.cell or (answer.cell is None and cell.label in broken)
        ),
        None,
    )
    if not cell or not (cell.number or answer.cell == 0):
        return question
    code, first, (start, end) = cell.source, 1, answer.lines
    # The whole cell shows its helpers too, unless it is a script or holds other answers.
    if end and (not cell.number or sum(a.cell == cell.number for a in found.values()) > 1):
        code, first = "\n".join(code.split("\n")[start - 1 : end]), start
    feedback = [question.feedback]
    if answer.rivals:
        feedback.append(
            f"`{question.name}` is defined more than once. The last definition that ran was "
            f"graded: the one at {Line(cell.label, start).place}."
        )
    shown = code[:MAX_SHOWN_CODE].rstrip()
    return replace(question, code=shown, first_line=first, feedback="\n\n".join(feedback).strip())
