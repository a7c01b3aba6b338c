"""Grades a class: from files and downloads to results and the output folder."""

import os
import sys
from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from ..course.folder import Course, open_course
from ..course.suite import load_suite
from ..errors import KitError
from ..intake.gradebook import Gradebook, read_gradebook
from ..intake.inputs import find_submissions
from ..intake.platforms import Student, Submission
from ..intake.roster import enrol, tell_apart
from ..outputs import tables
from ..outputs.folder import OutputFolder, own_paths
from ..outputs.writer import ClassWriter
from ..supervisor.client import open_nursery
from ..supervisor.probe import probe
from .pool import available_cores, mark_all
from .results import Result
from .submission import Marker

if TYPE_CHECKING:
    import pandas

AnyPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Grades:
    course: Course
    results: list[Result]
    # What confined the students' code, as a sentence.
    confinement: str
    gradebook: Gradebook | None
    # Where this run put the earlier files that it changed or dropped.
    superseded: Path | None

    def to_dataframe(self) -> "pandas.DataFrame":
        """Return the rows and columns of grades.csv, with NaN for a blank score."""
        import pandas

        header, *rows = tables.grade_rows(self.course.settings, self.results)
        scores = dict.fromkeys([*self.course.settings.questions, "total"], float)
        return pandas.DataFrame(rows, columns=header).astype(scores)


def grade(
    inputs: AnyPath | Iterable[AnyPath],
    out: AnyPath | None = None,
    *,
    course: Course | AnyPath | None = None,
    gradebook: AnyPath | None = None,
    column: str | None = None,
    jobs: int | None = None,
    unconfined: bool = False,
    progress: bool = False,
) -> Grades:
    """Do what `linreg-kit grade` does. Without `out`, nothing is written."""
    course = course if isinstance(course, Course) else open_course(course)
    paths = [Path(p) for p in ([inputs] if isinstance(inputs, (str, os.PathLike)) else inputs)]
    book_path = [Path(gradebook).resolve()] if gradebook else []
    out_path = [Path(out).resolve()] if out else []
    if column and not gradebook:
        raise KitError("--column needs --gradebook.")
    if jobs is not None and jobs < 1:
        raise KitError("--jobs must be 1 or more.")
    book = read_gradebook(book_path[0], course.settings.title, column) if gradebook else None
    with ExitStack() as stack:
        # Opened first, so that it warms up while the inputs and tests are read.
        secrets = [*paths, *book_path, *out_path]
        nursery = stack.enter_context(
            open_nursery(course, "none" if unconfined else "full", secrets)
        )
        not_work = frozenset([*book_path, *out_path, *(p for o in out_path for p in own_paths(o))])
        submissions = find_submissions(paths, not_work)
        if not submissions:
            raise KitError(
                f"There are no submissions in {', '.join(map(str, paths)) or 'the inputs'}."
            )
        absent = enrol(submissions, book) if book else []
        missing = [Submission([Student(p.id, p.name, p.row)], []) for p in absent]
        tell_apart(submissions + missing)
        writer = None
        if out:
            folder = stack.enter_context(OutputFolder(out_path[0], [*paths, *book_path]))
            writer = ClassWriter(folder, course.settings, submissions + missing, book)
        marker = Marker(course, load_suite(course), nursery)
        confinement = probe(nursery, course)

        rows: list[list[Result]] = [[] for _ in submissions + missing]
        locked = {person.row: person.locked for person in book.people} if book else {}

        def record(position: int, submission: Submission, result: Result) -> None:
            rows[position] = [
                _for_student(result, submission, student, locked.get(student.row or 0, ""))
                for student in submission.students
            ]
            if writer:
                writer.add(submission, rows[position])

        work = [submission.entries for submission in submissions]
        marked = stack.enter_context(closing(mark_all(marker, work, jobs or available_cores())))
        tqdm.monitor_interval = 0  # Its thread would be running when the pool forks.
        quiet = not progress or len(work) == 1
        pause = 0.1 if sys.stderr and sys.stderr.isatty() else 10
        bar = tqdm(
            marked, "Grading", len(work), unit=" submissions", disable=quiet, mininterval=pause
        )
        for position, result in bar:
            record(position, submissions[position], result)
        for position, submission in enumerate(missing, len(submissions)):
            record(position, submission, Result("missing", file_notes=["Nothing was handed in."]))
        results = [result for row in rows for result in row]
        superseded = writer.finish(results, confinement) if writer else None
    return Grades(course, results, confinement, book, superseded)


def _for_student(result: Result, submission: Submission, student: Student, locked: str) -> Result:
    notes = [f"{doubt[0].upper()}{doubt[1:]}." for doubt in submission.doubts]
    notes += [f"The gradebook says {locked}, so upload.csv leaves it alone."] if locked else []
    return replace(
        result,
        status="review" if submission.doubts and result.status == "graded" else result.status,
        student=student.id,
        name=student.name,
        late=submission.late,
        staff_notes=result.staff_notes + notes,
    )
