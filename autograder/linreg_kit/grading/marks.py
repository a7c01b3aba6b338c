"""One decision of a person's, and the work that it is about."""

import hashlib
from dataclasses import dataclass, replace
from textwrap import shorten

from .results import WRITTEN, Result, number

FILE_NAME = "marks.csv"
TOTAL, DAYS_LATE = "total", "days_late"


def digest(*parts: object) -> str:
    """The letter in front stops a spreadsheet from taking it for a number."""
    return "x" + hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]


def work_in(result: Result) -> dict[str, str]:
    """Return a digest of what a mark on each question would be a mark of."""
    work = {
        WRITTEN + one.question: digest(one.answer.split(), one.note)
        for one in result.written_answers
    }
    whole = digest(result.fingerprint, list(work.values()))
    work |= {one.name: digest(one.code or result.fingerprint) for one in result.questions}
    return {**work, TOTAL: whole, DAYS_LATE: whole} if work else {TOTAL: whole}


@dataclass(frozen=True)
class Mark:
    student: str
    question: str
    score: float | None = None
    comment: str = ""
    name: str = ""
    answer: str = ""
    # Digests of the work as it stands and, if it has changed since, as it was marked.
    work: str = ""
    earlier_work: str = ""
    # The question's points when the score was given, unless they could make no difference to it.
    out_of: float | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.student, self.question

    @property
    def is_blank(self) -> bool:
        return self.score is None and not self.comment

    @property
    def version(self) -> str:
        """Written beside the mark, so that an edit shows."""
        return digest(*self.key, self.score, self.comment.split())

    def over(self, earlier: "Mark") -> "Mark":
        scored, comment = earlier if self.score is None else self, self.comment or earlier.comment
        return replace(self, score=scored.score, out_of=scored.out_of, comment=comment)

    def __str__(self) -> str:
        score = "no score" if self.score is None else number(self.score)
        return f'{score} ("{shorten(self.comment, 60)}")' if self.comment else score
