"""The one result type, from which every output is written."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..course.settings import Settings
from ..intake.notebook import Notebook
from ..intake.written import WrittenAnswer

# What a written question's id gets in front, wherever it stands among the functions' names.
WRITTEN = "written_"
Status = Literal["graded", "unmarked", "review", "unreadable", "missing", "excused", "error"]
# Statuses and diagnoses that call for a person, the most urgent first.
CONCERNS = (
    *("error", "unreadable", "review"),
    *("banned-library", "time-limit", "memory-limit", "zero", "missing"),
)


def number(value: float) -> str:
    return f"{value:.10g}"


def first_few(names: Sequence[str], count: int) -> str:
    return ", ".join([*names[:count], "..."] if names[count:] else names)


def out_of(settings: Settings) -> float:
    return settings.possible + sum(settings.written.values())


@dataclass(frozen=True)
class CheckResult:
    name: str
    points: float
    passed: bool


@dataclass(frozen=True)
class QuestionResult:
    name: str
    score: float
    possible: float
    # The diagnosis and any note of follow-through credit. Empty for a right answer.
    feedback: str
    mistake: str | None
    # What the public case said, which owes nothing to the hidden ones. Empty if it passed.
    public_feedback: str
    code: str
    checks: list[CheckResult]
    # The line of its cell or script at which `code` starts.
    first_line: int = 1
    # What a person said of it, and that they set its score if they did.
    comment: str = ""


@dataclass(frozen=True)
class Result:
    status: Status
    student: str = ""
    name: str = ""
    file: str = ""
    late: bool = False
    # None, never 0, if there was no work to score.
    total: float | None = None
    questions: list[QuestionResult] = field(default_factory=list)
    written_answers: list[WrittenAnswer] = field(default_factory=list)
    # Equal for two submissions with the same code.
    fingerprint: str = ""
    # About the files handed in. Students may see these at once.
    file_notes: list[str] = field(default_factory=list)
    # May reflect hidden cases or other students, so only staff see these.
    staff_notes: list[str] = field(default_factory=list)
    # The id of the course that handed the notebook out, if it says.
    course: str = ""
    # What else bears on the total, by heading: a late penalty, an override, a person's comment.
    adjustments: dict[str, str] = field(default_factory=dict)
    # True while the total waits on a person, which keeps it out of the upload.
    provisional: bool = False
    # Other files that were handed in, and may hold written answers.
    documents: list[str] = field(default_factory=list)
    # The cells that were graded, kept only until the feedback has been written.
    notebook: Notebook | None = field(default=None, repr=False, compare=False)

    @property
    def notes(self) -> str:
        return " ".join(self.file_notes + self.staff_notes)

    def for_the_marker(self, written: WrittenAnswer) -> str:
        """Say why the text that was found may not be the whole answer."""
        if self.documents and not written.answer:
            return f"{written.note} Another file was handed in, and may hold the answer.".strip()
        return written.note

    @property
    def concern(self) -> str:
        """Return the most urgent reason why a person should look, if there is one."""
        lost = [one.mistake for one in self.questions if one.score < one.possible]
        found = [self.status, "zero" if self.total == 0 else "", *lost]
        return next((concern for concern in CONCERNS if concern in found), "")


def needing_a_look(results: Iterable[Result]) -> list[Result]:
    return sorted((one for one in results if one.concern), key=lambda r: CONCERNS.index(r.concern))
