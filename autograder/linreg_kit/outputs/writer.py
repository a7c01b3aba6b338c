"""Fills an output folder with a class's files."""

import hashlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

from ..course.folder import Course
from ..course.trees import Files, zipped
from ..grading.marks import digest
from ..grading.record import Record
from ..grading.results import Result
from ..grading.upload import Upload
from ..intake.platforms import Submission
from . import canvas, marking, pages, tables
from .folder import CLASS_FILES, OutputFolder

MAX_NAME = 60
_RESERVED_ON_WINDOWS = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")


def file_names(students: Iterable[str]) -> dict[str, str]:
    """Give each id a safe file name that no other has, even where letter case is ignored."""
    names: dict[str, str] = {}
    taken = set()
    for student in students:
        # Under an ASCII locale, a name with other letters cannot be created.
        spelt = student.encode(encoding := sys.getfilesystemencoding(), "replace").decode(encoding)
        name = re.sub(r"[^\w@.() -]|^[-@. ]|\.(?=\.)|[. ]$", "_", spelt)[:MAX_NAME]
        if name != student or name.casefold() in taken or _RESERVED_ON_WINDOWS.fullmatch(name):
            name = f"{name.replace('.', '_')}-{hashlib.sha256(student.encode()).hexdigest()[:8]}"
        names[student] = name
        taken.add(name.casefold())
    return names


class ClassWriter:
    def __init__(
        self, folder: OutputFolder, course: Course, submissions: Sequence[Submission], upload: bool
    ) -> None:
        self._folder, self._course, self._settings = folder, course, course.settings
        self._names = file_names(student.id for one in submissions for student in one.students)
        self._zips: dict[str, Files] = defaultdict(dict)
        wanted = {
            "upload.csv": upload,
            "canvas_feedback.zip": any(one.reply_to for one in submissions),
            "moodle_feedback.zip": any(one.folder for one in submissions),
        }
        folder.reserve(name for name in CLASS_FILES if wanted.get(name, True))
        folder.reserve(path for student in self._names for path in self._paths(student))

    def _paths(self, student: str) -> tuple[str, str]:
        return f"results/{self._names[student]}.json", f"feedback/{self._names[student]}.html"

    def add(self, submission: Submission, graded: Result, results: Sequence[Result]) -> None:
        """`graded` is what the grader made of it, and `results` has each student's grade."""
        for result in results:
            data, page = self._paths(result.student)
            document = tables.gradescope_result(self._settings, result)
            self._folder.write(data, tables.to_json(document))
            self._folder.write(page, pages.feedback_page(self._settings, result))
        shared = _for_the_group(graded, results)
        if submission.folder:
            shared = replace(shared, name=submission.folder.partition("_")[0])
            path = f"{submission.folder}assignsubmission_file/feedback.html"
            self._zips["moodle_feedback.zip"][path] = pages.feedback_page(self._settings, shared)
        if submission.reply_to:
            reply = canvas.reply(self._settings, shared, graded.notebook, submission.reply_to)
            self._zips["canvas_feedback.zip"].update(reply)

    def finish(
        self, results: Sequence[Result], record: Record, upload: Upload | None, confinement: str
    ) -> Path | None:
        write, manifest = self._folder.write, self._folder.manifest
        for name, files in self._zips.items():
            write(name, zipped(files))
        if upload:
            write("upload.csv", upload.to_csv())
        manifest.id = manifest.id or digest([(one.student, one.fingerprint) for one in results])
        write("marking.html", marking.marking_page(self._course, results, record, manifest.id))
        write("report.html", pages.report_page(self._settings, results, self._names, confinement))
        write("grades.csv", tables.to_csv(tables.grade_rows(self._settings, results)))
        write("marks.csv", record.to_csv())
        return self._folder.commit()


def _for_the_group(graded: Result, results: Sequence[Result]) -> Result:
    """The platforms give a group one file, so it must hold nothing that is one member's alone."""
    first, *others = results
    seen = attrgetter("total", "questions", "written_answers", "adjustments")
    if all(seen(other) == seen(first) for other in others):
        return replace(first, name="Your group") if others else first
    note = "This is the automatic score. Members' marks differ, so ask staff for your own."
    return replace(graded, name="Your group", adjustments={"Group": note})
