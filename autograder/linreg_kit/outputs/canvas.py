"""Feedback for Canvas, which shows a returned file under the name that the student gave theirs."""

import json
import re
import textwrap
from pathlib import PurePosixPath
from typing import Any

from ..course.settings import Settings
from ..course.trees import Files, zipped
from ..grading.results import Result
from ..intake.notebook import Notebook
from . import pages, terminal


def reply(settings: Settings, result: Result, notebook: Notebook | None, name: str) -> Files:
    """Return a file of the type that `name` promises, or nothing if we cannot make that type."""
    text, notebook = terminal.feedback(settings, result), notebook or Notebook([], [])
    suffix = PurePosixPath(name).suffix.lower()
    if suffix == ".py":
        comment = textwrap.indent(text, "# ", lambda line: True)
        return {name: "\n\n".join([comment, *(cell.source for cell in notebook.code)]).encode()}
    if suffix == ".zip":
        files = {settings.notebook: _with_feedback(notebook, text)}
        return {name: zipped({**files, "feedback.html": pages.feedback_page(settings, result)})}
    return {name: _with_feedback(notebook, text)} if suffix == ".ipynb" else {}


def _with_feedback(notebook: Notebook, text: str) -> bytes:
    # A longer fence than any in the text keeps all of it from being read as Markdown or HTML.
    fence = "```" + max(re.findall("`+", text), key=len, default="")
    feedback = (
        f"# Feedback\n\n{fence}text\n{text}\n{fence}\n\nYour work follows, without its outputs."
    )
    code: dict[str, Any] = {"cell_type": "code", "outputs": [], "execution_count": None}
    prose: dict[str, Any] = {"cell_type": "markdown"}
    cells = [(-1, feedback, prose)]
    cells += [(cell.number, cell.source, code) for cell in notebook.code]
    cells += [(cell.number, cell.source, prose) for cell in notebook.prose]
    document = {
        "cells": [{**kind, "metadata": {}, "source": source} for _, source, kind in sorted(cells)],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
        "nbformat": 4,
        "nbformat_minor": 4,
    }
    return json.dumps(document).encode()
