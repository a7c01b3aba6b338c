"""The one result type, from which every output is written."""

from dataclasses import dataclass, field
from typing import Literal

from ..intake.written import WrittenAnswer

Status = Literal["graded", "review", "unreadable", "missing", "error"]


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


@dataclass(frozen=True)
class Result:
    status: Status
    student: str = ""
    name: str = ""
    file: str = ""
    late: bool = False
    # None, never 0, unless the status is "graded" or "review".
    total: float | None = None
    questions: list[QuestionResult] = field(default_factory=list)
    written_answers: list[WrittenAnswer] = field(default_factory=list)
    # Equal for two submissions with the same code.
    fingerprint: str = ""
    # About the files handed in. Students may see these at once.
    file_notes: list[str] = field(default_factory=list)
    # May reflect hidden cases or other students, so only staff see these.
    staff_notes: list[str] = field(default_factory=list)

    @property
    def notes(self) -> str:
        return " ".join(self.file_notes + self.staff_notes)
