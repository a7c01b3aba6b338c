"""Signs that a run, although it finished, was not the one that the instructor meant."""

from collections.abc import Iterator, Sequence

from ..intake.platforms import Submission
from .results import Result

# In a smaller class, everyone may well get a question wrong.
LEAST_CLASS = 5


def class_notices(
    results: Sequence[Result], handed_in: Sequence[Submission], has_gradebook: bool
) -> Iterator[str]:
    if has_gradebook and not any(student.row for one in handed_in for student in one.students):
        yield "No submission fits a row of the gradebook. Is it another assignment's or course's?"
    scored = [result.questions for result in results if result.questions]
    for answers in zip(*scored) if len(scored) >= LEAST_CLASS else ():
        if all(answer.mistake == "not-written" for answer in answers):
            yield f"Nobody wrote {answers[0].name}. Was it added after the notebook was handed out?"
