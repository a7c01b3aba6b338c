"""Builds the release, the solved notebook and both zips, and refuses to write a faulty one."""

import importlib
import json
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ..course.folder import (
    DEFAULT,
    FIGURES,
    NOTEBOOK,
    SUPPORT,
    Course,
    open_course,
)
from ..course.suite import TestFile, load_suite
from ..course.trees import Files, write_tree, zipped
from ..errors import KitError
from ..grading.submission import Marker
from ..intake.entries import file_entry
from ..supervisor.client import open_nursery
from . import lesson
from .autograder import autograder_files
from .leaks import refuse_leaks
from .public import EXAMPLES, public_checks

RELEASE_LISTING = "solutions/.release-files"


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
    """Do what `linreg-kit build` does."""
    course = course if isinstance(course, Course) else open_course(course)
    root = Path(out or (Path.cwd() if course.root == DEFAULT else course.root)).resolve()
    # The tests read the figures, so they are proved on a copy that has the fresh ones.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder).resolve()
        try:
            write_tree(copy, {**course.files(), FIGURES: _figures(course)})
            files = _generate(open_course(copy))
        except KitError as error:
            cause = str(error).replace(str(copy), str(course.root))
            raise KitError(f"Nothing was built, because {cause}") from None
    _remove_stale(root, files)
    write_tree(root, files)
    return Release(
        root / "assignment" / NOTEBOOK,
        root / "solutions" / NOTEBOOK,
        root / "release" / "student.zip",
        root / "release" / "autograder.zip",
    )


def _remove_stale(root: Path, files: Files) -> None:
    """Remove what the last build put in the release and this one does not, and nothing else."""
    listing = root / RELEASE_LISTING
    earlier = listing.read_text(encoding="utf-8").splitlines() if listing.exists() else []
    for name in set(earlier) - set(files):
        if name.startswith("assignment/") and ".." not in name:
            (root / name).unlink(missing_ok=True)


def _figures(course: Course) -> bytes:
    with course.importable():
        try:
            figures = importlib.import_module("figures").compute()
        except Exception as error:
            raise KitError(
                f"the reference does not score 100: {SUPPORT}/figures.py ran it and got {error!r}"
            ) from None
    return json.dumps(figures, indent=2).encode() + b"\n"


def _generate(course: Course) -> Files:
    suite = load_suite(course)
    figures = (course.root / FIGURES).read_bytes()
    starter, solved = (lesson.render(course, json.loads(figures), s) for s in (False, True))
    checks = public_checks([file.question.spec for file in suite])
    support = course.handouts()
    refuse_leaks(course, {NOTEBOOK: starter, EXAMPLES: checks[EXAMPLES], **support})
    _confirm_scores(course, suite, starter, solved)
    release = {NOTEBOOK: starter, **checks, **support}
    return {
        **{f"assignment/{name}": content for name, content in release.items()},
        f"solutions/{NOTEBOOK}": solved,
        FIGURES: figures,
        RELEASE_LISTING: "".join(f"assignment/{name}\n" for name in sorted(release)).encode(),
        "release/student.zip": zipped(release),
        "release/autograder.zip": zipped(autograder_files(course, suite, release)),
    }


def _confirm_scores(course: Course, suite: list[TestFile], starter: bytes, solved: bytes) -> None:
    # This code is the instructor's own, so building also works where confinement does not.
    with open_nursery(course, "none", []) as nursery:
        for content, full in ((solved, True), (starter, False)):
            (course.root / NOTEBOOK).write_bytes(content)
            result = Marker(course, suite, nursery).mark([file_entry(course.root / NOTEBOOK)])
            wrong = [q for q in result.questions if q.score != q.possible * full]
            if wrong or result.total is None:
                subject = (
                    "reference does not score 100" if full else "blank starter does not score 0"
                )
                scores = [f"{q.name} earns {q.score:g}. {q.feedback}" for q in wrong[:1]]
                raise KitError(f"the {subject}: {' '.join([*scores, result.notes])}")
