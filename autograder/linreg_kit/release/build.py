"""Builds the release, the solved notebook and both zips, and refuses to write a faulty one."""

import importlib
import json
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ..course import generated
from ..course.folder import (
    DATA,
    DEFAULT,
    FIGURES,
    LESSON,
    REFERENCE,
    STUDENT,
    SUPPORT,
    TESTS,
    Course,
    open_course,
)
from ..course.suite import TestFile, load_suite
from ..course.trees import Files, write_tree, zipped
from ..errors import KitError
from ..grading.submission import Marker
from ..intake.entries import file_entry
from ..supervisor.client import open_nursery
from . import kernel, lesson
from .autograder import autograder_files
from .leaks import refuse_leaks
from .public import EXAMPLES, public_checks

FIGURES_SCRIPT = f"{SUPPORT}/figures.py"


@dataclass(frozen=True)
class Release:
    """Where a build put its files."""

    notebook: Path
    solved_notebook: Path
    student_zip: Path
    autograder_zip: Path
    # What the author should read, although it did not stop the build.
    notes: tuple[str, ...] = ()


def build(
    out: str | os.PathLike[str] | None = None,
    *,
    course: Course | str | os.PathLike[str] | None = None,
    run_notebooks: bool = True,
) -> Release:
    """Do what `linreg-kit build` does. Most of its time goes to `run_notebooks`."""
    course = course if isinstance(course, Course) else open_course(course)
    root = Path(out or (Path.cwd() if course.root == DEFAULT else course.root)).resolve()
    # The tests read the figures, so they are proved on a copy that has the fresh ones.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder).resolve()
        try:
            figures = _figures(course)
            write_tree(copy, course.files() | figures)
            fresh = open_course(copy)
            suite = load_suite(fresh)
            release, solved = _release(fresh, suite)
            files = figures | _laid_out(fresh, suite, release, solved)
            _refuse_edits(root, files)
            starter = release[course.settings.notebook]
            _confirm_scores(fresh, suite, starter, solved)
            if run_notebooks:
                kernel.refuse_errors("the solved notebook", solved, release)
                kernel.refuse_errors("the blank starter", starter, release)
        except KitError as error:
            cause = str(error).replace(str(copy), str(course.root))
            raise KitError(f"Nothing was built, because {cause}") from None
        notes = lesson.passages_left_out(fresh)
    if backup := generated.write(root, files):
        notes.append(
            f"The earlier files could not be checked for edits, so they are kept in {backup}. "
            f"An edit to a notebook belongs in {LESSON} or {REFERENCE}."
        )
    return Release(
        root / "assignment" / course.settings.notebook,
        root / "solutions" / course.settings.notebook,
        root / "release" / "student.zip",
        root / "release" / "autograder.zip",
        tuple(notes),
    )


def _figures(course: Course) -> Files:
    if not (course.root / FIGURES_SCRIPT).exists():
        return {}
    with course.importable():
        try:
            figures = json.dumps(importlib.import_module("figures").compute(), indent=2)
        except Exception as error:
            raise KitError(f"{FIGURES_SCRIPT} stopped with {course.explain(error)}") from None
    return {FIGURES: f"{figures}\n".encode()}


def _release(course: Course, suite: list[TestFile]) -> tuple[Files, bytes]:
    """Return the students' files, and the solved notebook."""
    starter, solved = lesson.render(course, solved=False), lesson.render(course, solved=True)
    checks = public_checks(course, [file.question.spec for file in suite])
    handouts = {course.settings.notebook: starter, **course.handouts()}
    refuse_leaks(course, {EXAMPLES: checks[EXAMPLES], **handouts})
    return checks | handouts, solved


def _laid_out(course: Course, suite: list[TestFile], release: Files, solved: bytes) -> Files:
    return {
        **{f"assignment/{name}": content for name, content in release.items()},
        f"solutions/{course.settings.notebook}": solved,
        "release/student.zip": zipped(release),
        "release/autograder.zip": zipped(autograder_files(course, suite, release)),
    }


def _refuse_edits(root: Path, files: Files) -> None:
    if names := generated.edited(root, files):
        raise KitError(
            "it would overwrite an edit to a generated file. Move the edit, delete the file, and "
            "build again."
            + "".join(f"\n  {root / name}: edits belong in {_source_of(name)}" for name in names)
        )


def _source_of(name: str) -> str:
    if name.endswith(".ipynb"):
        return f"{LESSON} (text and cells) or {REFERENCE} (answers)"
    sources: dict[str | tuple[str, ...], str] = {
        FIGURES: FIGURES_SCRIPT,
        "assignment/data/": f"{DATA}/",
        ("assignment/tests/", "assignment/selfcheck/"): f"{TESTS}/",
        "assignment/": f"{STUDENT}/{name.partition('/')[2]}",
        "release/": "the course's own files",
    }
    return next((to for start, to in sources.items() if name.startswith(start)), "another file")


def _confirm_scores(course: Course, suite: list[TestFile], starter: bytes, solved: bytes) -> None:
    # This code is the instructor's own, so building also works where confinement does not.
    with open_nursery(course, "none", []) as nursery:
        for content, full in ((solved, True), (starter, False)):
            path = course.root / course.settings.notebook
            path.write_bytes(content)
            result = Marker(course, suite, nursery).mark([file_entry(path)])
            wrong = [q for q in result.questions if q.score != (q.possible if full else 0)]
            if wrong or result.total is None:
                subject = (
                    "reference does not score 100" if full else "blank starter does not score 0"
                )
                scores = [f"{q.name} earns {q.score:g}. {q.feedback}" for q in wrong[:1]]
                raise KitError(f"the {subject}: {' '.join([*scores, result.notes])}")
