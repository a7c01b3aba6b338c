"""Renders solutions/lesson.md as the student notebook or as the solved one."""

import ast
import re
from collections.abc import Collection
from typing import Any

import jupytext
import nbformat
from IPython.core.inputtransformer2 import TransformerManager

from ..course.folder import LESSON, Course
from ..course.lesson import answer_cell, lesson_text
from ..course.settings import nearest
from ..errors import KitError

METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}
_ONLY_A_CHECK = re.compile(r"grader\.check(_all)?\(.*\)")


def _refuse_slips(code: str, questions: Collection[str]) -> None:
    try:
        ast.parse(TransformerManager().transform_cell(code))
    except SyntaxError as error:
        raise KitError(f"{LESSON} has a syntax error in: {(error.text or code).strip()}") from None
    for name in set(re.findall(r"""grader\.check\(["'](\w+)""", code)) - set(questions):
        raise KitError(f'{LESSON} checks "{name}". Did you mean "{nearest(name, questions)}"?')


def render(course: Course, figures: dict[str, Any], solved: bool) -> bytes:
    questions = course.settings.questions
    text = lesson_text(course, figures, solved)
    cells = jupytext.reads(text, fmt={"extension": ".md", "split_at_heading": True}).cells
    cells = [cell for cell in cells if cell.source.strip()]
    for name in questions:
        stub = answer_cell(course, name, solved)
        if [c.source for c in cells if c.cell_type == "code"].count(stub) != 1:
            raise KitError(f'{LESSON} needs one code cell that holds only << stub("{name}") >>.')
    for number, cell in enumerate(cells, 1):
        cell.id, cell.source = f"cell-{number}", cell.source.strip("\n")
        cell.metadata.pop("lines_to_next_cell", None)
        if cell.cell_type == "code":
            _refuse_slips(cell.source, questions)
        if _ONLY_A_CHECK.fullmatch(cell.source):
            # Stock Otter would otherwise grade a question here, before any later fix has run.
            cell.metadata.setdefault("tags", []).append("otter_ignore")
    return f"{nbformat.writes(nbformat.v4.new_notebook(cells=cells, metadata=METADATA))}\n".encode()
