"""Tells staff of a loss that may be the grader's doing, or that came from a ban or a limit."""

import re
import sys
from collections.abc import Iterable, Sequence

import numpy as np

from ..checks.diagnose import BANNED
from ..checks.errors import STOPS, what_stopped
from ..checks.failure import Error, Reason
from ..intake.notebook import Notebook
from ..supervisor.answers import Answers
from .results import QuestionResult

# What Python, NumPy and their neighbours say of code that works on another version of themselves.
_OTHER_VERSION = re.compile(
    r"was removed|deprecated alias|Unable to avoid copy|cannot import name"
    r"|has no attribute '(alltrue|asscalar|bool8|cumproduct|in1d|itemset|math|msort|newbyteorder"
    r"|pinv2|product|ptp|row_stack|sometrue|trapz|batched|cbrt|exp2|fma|sumprod|concat|matvec|vecdot"
    r"|vecmat|iteritems)'|'DataFrame' object has no attribute 'append'"
    r"|keyword argument '(newshape|normalize|squared|sym_pos)'"
)
_ONE_ENTRY_ARRAY = re.compile(r"converted to Python scalars|array element with a sequence")
# By the first Python that reads it.
_NEWER_SYNTAX = {
    (3, 11): r"except\s*\*|\[[^\]]*\*\w",
    (3, 12): r"""f-string|\b[fF][rR]?["']|\b(def|class|type) \w+\[|\btype \w+ *=""",
    (3, 14): r"""\bt["']|multiple exception types""",
}
_OUT_OF_REACH = ("PermissionError", "FileNotFoundError", "EOFError")


def doubt_about(question: QuestionResult, notebook: Notebook, answers: Answers) -> str | None:
    name = question.name
    if cause := _outside_cause(answers.errors[name], answers.found[name].setbacks):
        return f"{name} {cause}."
    if not question.public_feedback and (stop := _note_of_stop(name, answers)):
        return f"{stop} It passes its public check, so it may be right and only slow or large."
    if question.public_feedback and _saved_pass(name, notebook.saved_checks):
        return (
            f"{name} fails its public check here, but the notebook's saved check shows a pass. "
            "It may have changed since, or rely on a cell that was deleted or ran out of order."
        )
    return None


def note_on(question: QuestionResult, answers: Answers) -> str | None:
    if question.mistake == BANNED:
        return f"{question.name} relies on a banned library."
    return _note_of_stop(question.name, answers)


def _note_of_stop(name: str, answers: Answers) -> str | None:
    stops = [error for error in answers.errors[name] if error.reason in STOPS]
    return f"{name} {what_stopped(stops[0])}." if stops else None


def _saved_pass(name: str, saved_checks: Iterable[str]) -> bool:
    """A saved check keeps only what it showed: our sentence, or else Otter's own."""
    shown = re.compile(rf"(?m)^{name}( passed\.| results: All test cases passed)")
    return any(map(shown.search, saved_checks))


def _outside_cause(errors: Sequence[Error], setbacks: Sequence[Error]) -> str | None:
    """`setbacks` are those of `errors` that kept a statement of the notebook from running."""
    for error in errors:
        at = f" at {error.lines[-1].place}" if error.lines else ""
        if error.family == "ModuleNotFoundError":
            return f"needs the package {error.missing}, which the grader does not have"
        if _is_of_another_version(error):
            versions = f"Python {sys.version.split()[0]} and NumPy {np.__version__}"
            failure = f"It fails{at}: {error.message.rstrip('.')}"
            return f"may be right on other versions than the grader's {versions}. {failure}"
        # The wall clock depends on how busy the machine was, so it alone must not settle a grade.
        if error.reason == Reason.WALL_CLOCK:
            return f"{what_stopped(error)} by the clock"
        if error in setbacks and error.reason in STOPS:
            return f"needs a cell that {what_stopped(error)}{at}"
        if error in setbacks and error.family in _OUT_OF_REACH:
            return f"needs a cell that cannot run in the grader{at}: {error.message}"
    return None


def _is_of_another_version(error: Error) -> bool:
    if error.reason == Reason.SYNTAX:
        text = f"{error.message}\n{error.lines[0].code}"
        return any(sys.version_info < v and re.search(s, text) for v, s in _NEWER_SYNTAX.items())
    if np.lib.NumpyVersion(np.__version__) >= "2.4.0" and _ONE_ENTRY_ARRAY.search(error.message):
        return True
    return bool(_OTHER_VERSION.search(error.message))
