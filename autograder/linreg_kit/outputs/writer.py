"""Fills an output folder with a class's files."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ..course.settings import Settings
from ..course.trees import zipped
from ..grading.results import Result
from ..intake.gradebook import Gradebook
from ..intake.platforms import Submission
from . import pages, tables
from .folder import OutputFolder

MAX_NAME = 60
_RESERVED_ON_WINDOWS = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")


def file_names(students: Iterable[str]) -> dict[str, str]:
    """Give each id a safe file name that no other has, even where letter case is ignored."""
    names: dict[str, str] = {}
    taken = set()
    for student in students:
        name = re.sub(r"[^\w@.() -]|^[-@. ]|\.(?=\.)|[. ]$", "_", student)[:MAX_NAME]
        if name != student or name.casefold() in taken or _RESERVED_ON_WINDOWS.fullmatch(name):
            name = f"{name.replace('.', '_')}-{hashlib.sha256(student.encode()).hexdigest()[:8]}"
        names[student] = name
        taken.add(name.casefold())
    return names


class ClassWriter:
    def __init__(
        self,
        folder: OutputFolder,
        settings: Settings,
        submissions: Sequence[Submission],
        gradebook: Gradebook | None,
    ) -> None:
        self._folder, self._settings, self._gradebook = folder, settings, gradebook
        self._names = file_names(student.id for one in submissions for student in one.students)
        self._shares: dict[int, float] = {}
        self._for_moodle: dict[str, Result] = {}
        folder.reserve(["grades.csv", "report.html"])
        folder.reserve(["upload.csv"] if gradebook else [])
        folder.reserve(["moodle_feedback.zip"] if any(one.folder for one in submissions) else [])
        folder.reserve(path for student in self._names for path in self._paths(student))

    def _paths(self, student: str) -> tuple[str, str]:
        return f"results/{self._names[student]}.json", f"feedback/{self._names[student]}.html"

    def add(self, submission: Submission, results: Sequence[Result]) -> None:
        for student, result in zip(submission.students, results):
            data, page = self._paths(student.id)
            self._folder.write(
                data, tables.to_json(tables.gradescope_result(self._settings, result))
            )
            self._folder.write(page, pages.feedback_page(self._settings, result))
            if student.row is not None and result.total is not None:
                share = result.total / self._settings.possible
                self._shares[student.row] = max(share, self._shares.get(student.row, 0))
        if submission.folder:
            # A group shares one page, which carries the group's name.
            name = submission.folder.partition("_")[0]
            self._for_moodle[submission.folder] = replace(results[0], name=name, student="")

    def finish(self, results: Sequence[Result], confinement: str) -> Path | None:
        if self._for_moodle:
            feedback = {
                f"{folder}assignsubmission_file/feedback.html": pages.feedback_page(
                    self._settings, result
                )
                for folder, result in self._for_moodle.items()
            }
            self._folder.write("moodle_feedback.zip", zipped(feedback))
        if self._gradebook:
            self._folder.write("upload.csv", self._gradebook.filled_in(self._shares))
        report = pages.report_page(self._settings, results, self._names, confinement)
        self._folder.write("report.html", report)
        self._folder.write("grades.csv", tables.grades_csv(self._settings, results))
        return self._folder.commit()
