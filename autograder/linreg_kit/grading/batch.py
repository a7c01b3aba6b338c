"""Grades a class: from files and downloads to results and the output folder."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from ..course.folder import Course, open_course
from ..course.settings import Settings
from ..course.suite import load_suite
from ..errors import KitError
from ..intake.gradebook import Gradebook, read_gradebook
from ..intake.inputs import find_submissions
from ..intake.platforms import Student, Submission
from ..intake.roster import enrol, keep_ids, other_ids, tell_apart
from ..intake.written import prompts
from ..outputs import tables
from ..outputs.folder import FORMAT, Manifest, open_folder, own_paths
from ..outputs.writer import ClassWriter
from ..supervisor.client import open_nursery
from ..supervisor.probe import probe
from .final import finalised, for_review, maxima
from .forgotten import Forgotten
from .notices import class_notices
from .pool import available_cores, mark_all
from .record import Record
from .results import Result, out_of
from .strays import refuse_another_courses_class
from .submission import Marker
from .upload import Upload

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
    # Signs of a slip in the command or the course, and each mark that was replaced, as sentences.
    notices: list[str]

    def to_dataframe(self) -> "pandas.DataFrame":
        """Return the rows and columns of grades.csv, with NaN for a blank score."""
        import pandas

        header, *rows = tables.grade_rows(self.course.settings, self.results)
        scores = dict.fromkeys([*tables.score_columns(self.course.settings), "total"], float)
        return pandas.DataFrame(rows, columns=header).astype(scores)


def grade(
    inputs: AnyPath | Iterable[AnyPath],
    out: AnyPath | None = None,
    *,
    course: Course | AnyPath | None = None,
    gradebook: AnyPath | None = None,
    column: str | None = None,
    replace_grades: bool = False,
    marks: AnyPath | Iterable[AnyPath] = (),
    jobs: int | None = None,
    unconfined: bool = False,
    progress: bool = False,
) -> Grades:
    """Do what `linreg-kit grade` does. Without `out`, nothing is written."""
    course = course if isinstance(course, Course) else open_course(course)
    settings, paths, mark_files = course.settings, _paths(inputs), _resolved(marks)
    book_path, out_path = _resolved(gradebook), _resolved(out)
    if (column or replace_grades) and not gradebook:
        raise KitError(f"{'--column' if column else '--replace-grades'} needs --gradebook.")
    if jobs is not None and jobs < 1:
        raise KitError("--jobs must be 1 or more.")
    book = read_gradebook(book_path[0], settings.title, column) if gradebook else None
    not_work = [*book_path, *mark_files, *out_path]
    with ExitStack() as stack:
        # Opened first, so that it warms up while the inputs and tests are read.
        nursery = stack.enter_context(
            open_nursery(course, "none" if unconfined else "full", [*paths, *not_work])
        )
        not_work += [path for root in out_path for path in own_paths(root)]
        handed_in, absent = _roll_call(paths, not_work, book, settings)
        writer, manifest = None, Manifest(FORMAT, [])
        forgotten = None
        for root in out_path:
            folder = stack.enter_context(open_folder(root, paths + book_path, settings.possible))
            manifest = folder.manifest
            if book:
                keep_ids(handed_in + absent, book, manifest.students)
            writer = ClassWriter(folder, course, handed_in + absent, upload=bool(book))
            forgotten = Forgotten(manifest, root, _resolved(paths))
        record = Record(
            maxima(settings, [prompt.question for prompt in prompts(course)]),
            (student.id for one in handed_in + absent for student in one.students),
            manifest.memory,
        )
        aliases = other_ids(handed_in + absent, book) if book else []
        record.read(out_path[0] if out else None, mark_files, aliases)
        upload = Upload(book, out_of(settings), manifest.uploaded, replace_grades) if book else None
        marker = Marker(course, load_suite(course), nursery)
        confinement = probe(nursery, course)

        register = _Register(settings, handed_in + absent, record, upload, writer, forgotten)
        work = [submission.entries for submission in handed_in]
        graded = stack.enter_context(closing(mark_all(marker, work, jobs or available_cores())))
        for position, result in _with_progress(graded, len(work), progress):
            register.enter(position, result)
        for position, _ in enumerate(absent, len(work)):
            register.enter(position, Result("missing", file_notes=["No submission was found."]))
        refuse_another_courses_class(register.courses, course)
        results = register.results()
        notices = list(forgotten.notices(bool(book))) if forgotten else []
        notices += [*class_notices(results, handed_in, bool(book)), *record.notices]
        superseded = writer.finish(results, record, upload, confinement) if writer else None
    return Grades(course, results, confinement, book, superseded, notices)


def _paths(given: AnyPath | Iterable[AnyPath]) -> list[Path]:
    return [Path(one) for one in ([given] if isinstance(given, (str, os.PathLike)) else given)]


def _resolved(given: AnyPath | Iterable[AnyPath] | None) -> list[Path]:
    return [path.resolve() for path in _paths(given or ())]


def _roll_call(
    paths: list[Path], not_work: list[Path], book: Gradebook | None, settings: Settings
) -> tuple[list[Submission], list[Submission]]:
    """Return what was handed in, and an empty submission for everyone else in the gradebook."""
    handed_in = find_submissions(paths, frozenset(not_work), book, settings.notebook)
    if not handed_in:
        raise KitError(f"There are no submissions in {', '.join(map(str, paths)) or 'the inputs'}.")
    others = enrol(handed_in, book) if book else []
    absent = [Submission([Student(one.id, one.name, one.row)], []) for one in others]
    tell_apart(handed_in + absent)
    return handed_in, absent


def _with_progress(
    graded: Iterator[tuple[int, Result]], count: int, shown: bool
) -> Iterable[tuple[int, Result]]:
    tqdm.monitor_interval = 0  # Its thread would be running when the pool forks.
    pause = 0.1 if sys.stderr and sys.stderr.isatty() else 10
    quiet = not shown or count == 1
    return tqdm(graded, "Grading", count, unit=" submissions", disable=quiet, mininterval=pause)


@dataclass
class _Register:
    """Gives each student their grade as the grader's results arrive, in any order."""

    settings: Settings
    submissions: list[Submission]
    record: Record
    upload: Upload | None
    writer: ClassWriter | None
    forgotten: Forgotten | None
    # The course that each readable submission came from.
    courses: list[str] = field(default_factory=list)
    _rows: dict[int, list[Result]] = field(default_factory=dict)

    def enter(self, position: int, graded: Result) -> None:
        submission = self.submissions[position]
        self._rows[position] = [self._grade(graded, submission, one) for one in submission.students]
        if graded.total is not None:
            self.courses.append(graded.course)
        if self.writer:
            self.writer.add(submission, graded, self._rows[position])

    def results(self) -> list[Result]:
        return [result for _, row in sorted(self._rows.items()) for result in row]

    def _grade(self, graded: Result, submission: Submission, student: Student) -> Result:
        result = replace(
            graded,
            student=student.id,
            name=student.name,
            late=submission.late,
            staff_notes=[*graded.staff_notes, *map(_sentence, submission.notes)],
            notebook=None,
        )
        if self.forgotten:
            result = self.forgotten.checked(result, submission.entries)
        result = finalised(self.settings, result, self.record.marks_on(result), submission.overdue)
        for doubt in submission.doubts:
            result = for_review(result, _sentence(doubt))
        if self.upload and student.row is not None:
            result = self.upload.offer(result, student.row)
        return result


def _sentence(note: str) -> str:
    return f"{note[0].upper()}{note[1:]}."
