"""Loads a course's Otter test files and runs their cases. Only this module uses its internals."""

import importlib
import importlib.util
import runpy
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..checks.question import Question
from ..checks.stand_ins import Env
from ..errors import KitError
from .folder import REFERENCE, Course


@dataclass(frozen=True)
class Case:
    name: str
    hidden: bool
    points: float
    run: Callable[[Env], None]

    def failure(self, env: Env) -> AssertionError | None:
        """Any other exception is a fault in the test, and must not become a student's zero."""
        try:
            self.run(env)
        except AssertionError as error:
            return error
        return None


@dataclass(frozen=True)
class TestFile:
    name: str
    question: Question
    cases: list[Case]


def _otter_test_files() -> Any:
    """Import Otter's test files, but put off `otter/__init__.py` until something asks for it.

    That file imports nbconvert, pandas and Otter's other requirements. Gradescope's image has Otter
    without them, so a plain import fails there. Elsewhere it takes longer than a small class does.
    """
    spec = None if "otter" in sys.modules else importlib.util.find_spec("otter")
    if spec and (loader := spec.loader):
        package = sys.modules["otter"] = importlib.util.module_from_spec(spec)

        def finish_import(name: str) -> Any:
            if name in ("api", "logs", "Notebook", "__version__", "__all__"):
                del package.__getattr__
                loader.exec_module(package)
                return getattr(package, name)
            raise AttributeError(f"module 'otter' has no attribute {name!r}")

        vars(package)["__getattr__"] = finish_import
    return importlib.import_module("otter.test_files")


def load_suite(course: Course) -> list[TestFile]:
    """Load the included questions' test files, and prove them on the reference.

    The proof also computes every expected value, once for the whole batch.
    """
    otter = _otter_test_files()
    suite = []
    with course.importable():
        for name, points in course.settings.questions.items():
            try:
                module = importlib.import_module(name)
                suite.append(_test_file(otter, name, points, vars(module)))
                _refuse_circles(course, suite[-1])
                # Run, and not imported: a module under site-packages would count as a library's.
                _prove(suite[-1], runpy.run_path(str(course.root / REFERENCE)))
            except KitError as error:
                raise KitError(f"{course.test_file(name)}: {error}") from None
            except Exception as error:
                raise KitError(
                    f"the checks of `{name}` fail before any student's work is involved, with "
                    + course.explain(error)
                ) from None
    return suite


def _test_file(otter: Any, name: str, points: float, defined: dict[str, Any]) -> TestFile:
    question = defined.get("question")
    if not isinstance(question, Question) or question.answer.__name__ != name:
        raise KitError(f"it must set `question = Question(reference.{name}, examples=...)`.")
    if defined.get("name") != name or defined.get("OK_FORMAT") is not False:
        raise KitError(f'Otter needs it to set `name = "{name}"` and `OK_FORMAT = False`.')
    cases = [case for case in defined.values() if isinstance(case, otter.test_case)]
    if sum(not case.hidden for case in cases) != 1:
        raise KitError("it needs exactly one public case. Give every other one `hidden=True`.")
    if any(case.points and not case.hidden for case in cases):
        raise KitError("a case with points must have `hidden=True`: public cases carry none.")
    # A hidden case's `points` is its weight. The question's points come from the settings.
    weights = [int(case.hidden) if case.points is None else case.points for case in cases]
    if min(weights) < 0 or not sum(weights):
        raise KitError("it needs hidden cases, with points above zero.")
    for case in cases:
        # Otter would inspect the signature again for every student.
        case._get_func_params = case._get_func_params().copy
    return TestFile(
        name,
        question,
        [
            Case(case.name or name, case.hidden, points * weight / sum(weights), case.call_func)
            for case, weight in zip(cases, weights)
        ],
    )


def _refuse_circles(course: Course, file: TestFile) -> None:
    """A worker is given the source of these, so none may contain the answer under test."""
    helpers = file.question.helpers
    if f"def {file.name}(" in course.reference.with_needs((*course.reference.provided, *helpers)):
        raise KitError(f"a function that it builds on, or a provided one, uses `{file.name}`.")


def _prove(file: TestFile, reference: Env) -> None:
    for case in file.cases:
        if failure := case.failure(reference):
            raise KitError(
                f'the reference does not score 100: it fails the case "{case.name}". {failure}'
            )
