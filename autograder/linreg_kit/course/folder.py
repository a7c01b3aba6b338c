"""Finds a course folder, names its parts and copies it."""

import json
import os
import re
import secrets
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..errors import KitError
from . import generated
from .migration import with_kit_files
from .reference import Reference
from .settings import FILE_NAME, Settings, nearest, read_settings
from .trees import Files, read_tree, write_tree

PACKAGE = Path(__file__).resolve().parents[1]
PACKAGED = "packaged_course"
# In a checkout, the course is the repository itself.
DEFAULT = PACKAGE / PACKAGED if (PACKAGE / PACKAGED).is_dir() else PACKAGE.parents[1]

REFERENCE = "solutions/reference.py"
LESSON = "solutions/lesson.md"
FIGURES = "solutions/results.json"
TESTS = "autograder/tests"
SUPPORT = "autograder/support"
STUDENT = "autograder/student"
GRADESCOPE = "autograder/gradescope"
DATA = "data"
REQUIRED = (FILE_NAME, REFERENCE, LESSON, TESTS)
PARTS = (*REQUIRED, FIGURES, SUPPORT, STUDENT, GRADESCOPE, DATA)
_CODE = (TESTS, SUPPORT, STUDENT, "solutions")


@dataclass(frozen=True, eq=False)
class Course:
    root: Path
    settings: Settings

    @cached_property
    def reference(self) -> Reference:
        return Reference(self.root / REFERENCE)

    def solution(self, question: str) -> str:
        """Return the reference answer as it would stand in a notebook, with any private helpers."""
        others = [other for other in self.settings.questions if other != question]
        return self.reference.with_needs((question,), (*self.reference.provided, *others))

    def test_file(self, question: str) -> Path:
        return self.root / TESTS / f"{question}.py"

    def files(self) -> Files:
        """Return the course's own files, by their path from its root."""
        return {
            name: content for part in PARTS for name, content in read_tree(self.root, part).items()
        }

    def handouts(self) -> Files:
        """Return what students get beside the notebook and the checks."""
        own = read_tree(self.root / STUDENT)
        return with_kit_files("student", own) | read_tree(self.root, DATA)

    def explain(self, error: Exception) -> str:
        """Describe an error in the course's own code, by the lines of it that led there."""
        frames = traceback.extract_tb(error.__traceback__)
        places = [(frame.filename, frame.lineno, frame.line) for frame in frames]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno, error.text))
        ours = [
            f"{Path(file).relative_to(self.root).as_posix()}, line {number}: {(line or '').strip()}"
            for file, number, line in reversed(places)
            if any(Path(file).is_relative_to(self.root / part) for part in _CODE)
        ]
        cause = error.msg if isinstance(error, SyntaxError) else error
        return "\n  in ".join([f"{type(error).__name__}: {cause}", *list(dict.fromkeys(ours))[:4]])

    @contextmanager
    def importable(self) -> Iterator[None]:
        """Let the course's modules be imported, then forget them so another course can load."""
        folders = [self.root / part for part in _CODE]
        names = {entry.stem for folder in folders for entry in folder.glob("*")}

        def take_out() -> dict[str, object]:
            ours = [name for name in sys.modules if name.partition(".")[0] in names]
            return {name: sys.modules.pop(name) for name in ours}

        shadowed, path, no_bytecode = take_out(), sys.path[:], sys.dont_write_bytecode
        sys.path[:0] = map(str, folders)
        # Bytecode is trusted by size and second, which a quick edit can leave unchanged.
        sys.dont_write_bytecode = True
        try:
            yield
        finally:
            sys.path[:], sys.dont_write_bytecode = path, no_bytecode
            take_out()
            sys.modules.update(shadowed)  # type: ignore[arg-type]


def open_course(folder: str | os.PathLike[str] | None = None) -> Course:
    """Open `folder`, else the course that the current folder is in, else the packaged one."""
    if folder is None:
        enclosing = [parent for parent in Path.cwd().parents if (parent / REFERENCE).is_file()]
        folder = next((f for f in (Path.cwd(), *enclosing) if (f / FILE_NAME).is_file()), DEFAULT)
    root = Path(folder).resolve()
    if missing := [part for part in REQUIRED if not (root / part).exists()]:
        raise KitError(
            f"{root} is not a course: it has no {missing[0]}. Make one with `linreg-kit init DIR`."
        )
    course = Course(root, read_settings(root / FILE_NAME))
    for question in course.settings.questions:
        if question not in course.reference.functions:
            suggestion = nearest(question, course.reference.functions)
            raise KitError(
                f'{root / FILE_NAME}: the question "{question}" is not a function in {REFERENCE}. '
                f'Did you mean "{suggestion}"?'
            )
        if not course.test_file(question).is_file():
            raise KitError(
                f'The question "{question}" has no test file {course.test_file(question)}.'
            )
    return course


def init(folder: str | os.PathLike[str]) -> Course:
    """Copy the packaged course into `folder`, with a seed and an id of its own."""
    root, files = Path(folder), open_course(DEFAULT).files()
    if taken := [name for name in files if (root / name).exists()]:
        raise KitError(
            f"{root / taken[0]} already exists, so nothing was written. Use a new folder."
        )
    # The id is public, so it is drawn apart from the seed.
    name = re.sub(r"[^\w.-]+", "-", root.resolve().name)[:40]
    own = {"course_id": f"{name}-{secrets.token_hex(4)}", "hidden_seed": secrets.randbits(32)}
    files[FILE_NAME] = json.dumps(json.loads(files[FILE_NAME]) | own, indent=2).encode() + b"\n"
    write_tree(root, files)
    generated.write(root, {FIGURES: files[FIGURES]})
    return open_course(root)
