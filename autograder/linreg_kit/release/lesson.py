"""Renders solutions/lesson.md as the student notebook or as the solved one."""

import ast
import re
from collections.abc import Collection
from textwrap import shorten

import jupytext
import nbformat
from IPython.core.inputtransformer2 import TransformerManager

from ..course.folder import LESSON, Course
from ..course.lesson import answer_cell, built_text, data_name
from ..course.settings import FILE_NAME, nearest
from ..errors import KitError

METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}
_ONLY_A_CHECK = re.compile(r"grader\.check(_all)?\(.*\)")
_ABOUT = re.compile(r"""<%[^%]*\babout\(["'](.+?)["']\)[^%]*%>(?:<!--.*?-->|\s)*(.*)""")


def passages_left_out(course: Course) -> list[str]:
    """Return a note that lists the lesson's passages about other data, if there are any."""
    text = (course.root / LESSON).read_text(encoding="utf-8-sig")
    found = [match for match in _ABOUT.finditer(text) if match[1] != data_name(course)]
    if not found:
        return []
    lines = [
        f"line {len(text[: m.start() + 1].splitlines())}: {shorten(m[2], 70, placeholder='...')}"
        for m in found
    ]
    names = " or ".join(dict.fromkeys(match[1] for match in found))
    note = f"These passages of {LESSON} still speak of {names}, so the notebook leaves them out."
    return ["\n  ".join([f"{note} Rewrite or delete them:", *lines])]


def _refuse_slips(code: str, questions: Collection[str]) -> None:
    try:
        ast.parse(TransformerManager().transform_cell(code))
    except SyntaxError as error:
        raise KitError(f"{LESSON} has a syntax error in: {(error.text or code).strip()}") from None
    for name in set(re.findall(r"""grader\.check\(["'](\w+)""", code)) - set(questions):
        raise KitError(f'{LESSON} checks "{name}". Did you mean "{nearest(name, questions)}"?')


def render(course: Course, solved: bool) -> bytes:
    questions = course.settings.questions
    text = built_text(course, solved)
    cells = jupytext.reads(text, fmt={"extension": ".md", "split_at_heading": True}).cells
    cells = [cell for cell in cells if cell.source.strip()]
    for name in questions:
        stub = answer_cell(course, name, solved)
        if [c.source for c in cells if c.cell_type == "code"].count(stub) != 1:
            raise KitError(f'{LESSON} needs one code cell that holds only << stub("{name}") >>.')
    for name in course.settings.written:
        if not any(
            cell.source.lstrip().startswith(f"**Written question {name}.**") for cell in cells
        ):
            raise KitError(
                f'{FILE_NAME} gives points to the written question "{name}", but {LESSON} '
                f'yields no cell that starts "**Written question {name}.**".'
            )
    for number, cell in enumerate(cells, 1):
        cell.id, cell.source = f"cell-{number}", cell.source.strip("\n")
        cell.metadata.pop("lines_to_next_cell", None)
        if cell.cell_type == "code":
            _refuse_slips(cell.source, questions)
        if _ONLY_A_CHECK.fullmatch(cell.source):
            # Stock Otter would otherwise grade a question here, before any later fix has run.
            cell.metadata.setdefault("tags", []).append("otter_ignore")
    metadata = {**METADATA, "linreg_kit": {"course": course.settings.course_id}}
    return f"{nbformat.writes(nbformat.v4.new_notebook(cells=cells, metadata=metadata))}\n".encode()
