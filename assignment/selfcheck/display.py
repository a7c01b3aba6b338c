"""Shows a check's result in the notebook as one escaped message, without Otter's own lines."""

import html
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from . import cells
from .needs import RELEASE, WARNINGS

PASSED = "The public checks pass. Hidden checks remain: they try other shapes and sizes."


def code_marked(text: str) -> str:
    """Escape `text` for HTML, and set what is indented or stands between backticks as code."""
    marked = re.sub(r"`([^`\n]+)`", r"<code>\1</code>", html.escape(text))
    return re.sub(r"(?m)^    .*", r"<samp>\g<0></samp>", marked)


def _verdicts(order: Sequence[str], result: Any) -> list[tuple[bool, str, str]]:
    files = list(result.results.values()) if hasattr(result, "results") else [result]
    # Otter's order is alphabetical.
    files.sort(key=lambda file: [*order, file.name].index(file.name))
    verdicts = []
    for file in files:
        failures = [case.message for case in file.test_case_results if not case.passed]
        message = failures[0].split("\nMistake: ", 1)[-1] if failures else PASSED
        message = "\n\n".join([message, *WARNINGS.get(file.name, ())])
        verdicts.append((not failures, file.name, message))
    return verdicts


def _as_text(order: Sequence[str], result: Any, printer: Any, cycle: bool) -> None:
    lines = [
        f"{name} {'passed' if passed else 'has not passed'}. {message}"
        for passed, name, message in _verdicts(order, result)
    ]
    printer.text("\n".join(lines))


def _as_html(order: Sequence[str], result: Any) -> str:
    return "".join(
        f'<div style="border-left: 4px solid {"#009e73" if passed else "#d55e00"}; '
        'padding: 0.2em 0.8em; margin: 0.4em 0; white-space: pre-wrap">'
        f"<strong>{'&#10003;' if passed else '&#10007;'} {name}</strong>\n"
        f"{code_marked(message)}</div>"
        for passed, name, message in _verdicts(order, result)
    )


def _tie_to_the_release(notebook: dict[str, Any]) -> None:
    """Otter finds its files from the current folder, which changes when Drive is mounted."""
    from otter.check import notebook as otter

    for grader in notebook.values():
        if type(grader) is otter.Notebook and grader._tests_dir == "./tests":
            grader._tests_dir, grader._notebook = str(RELEASE / "tests"), None
            otter.OTTER_LOG_FILENAME = str(RELEASE / ".OTTER_LOG")


def install(order: Sequence[str]) -> None:
    from IPython.core.getipython import get_ipython
    from otter.test_files import GradingResults, TestFile

    shell: Any = get_ipython()
    if shell:
        cells.watch(shell)
        _tie_to_the_release(shell.user_ns)
        formatters = shell.display_formatter.formatters
        for kind in (TestFile, GradingResults):
            formatters["text/html"].for_type(kind, partial(_as_html, order))
            formatters["text/plain"].for_type(kind, partial(_as_text, order))
