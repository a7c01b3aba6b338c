"""Signs that a run, although it finished, was not the one that the instructor meant."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..intake.platforms import Submission
from ..outputs.folder import Manifest
from .results import Result, first_few

# In a smaller class, everyone may well get a question wrong.
LEAST_CLASS = 5


def inputs_left_out(
    last: Manifest, root: Path, inputs: Sequence[Path], has_gradebook: bool
) -> Iterator[str]:
    """An input that has since been deleted was not merely forgotten."""
    earlier, given = [(root / name).resolve() for name in last.inputs], set(inputs)
    names = [p.name for p in earlier if p.exists() and given.isdisjoint([p, *p.parents])]
    if names:
        shown = first_few(names, 3)
        yield f"These grades are without {shown}, which the last run into this folder had."
    if "upload.csv" in last.files and not has_gradebook:
        yield "The last run had --gradebook. This one lacks its names, groups and lateness."


def class_notices(
    results: Sequence[Result], handed_in: Sequence[Submission], has_gradebook: bool
) -> Iterator[str]:
    if has_gradebook and not any(student.row for one in handed_in for student in one.students):
        yield "No submission fits a row of the gradebook. Is it another assignment's or course's?"
    scored = [result.questions for result in results if result.questions]
    for answers in zip(*scored) if len(scored) >= LEAST_CLASS else ():
        if all(answer.mistake == "not-written" for answer in answers):
            yield f"Nobody wrote {answers[0].name}. Was it added after the notebook was handed out?"
