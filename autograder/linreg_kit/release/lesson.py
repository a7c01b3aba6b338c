"""Renders solutions/lesson.md as the student notebook or as the solved one."""

import ast
import re
import traceback
from collections.abc import Collection
from typing import Any

import jinja2
import jupytext
import nbformat
from IPython.core.inputtransformer2 import TransformerManager

from ..course import LESSON, Course
from ..errors import KitError
from ..intake.notebook import PLACEHOLDER
from ..settings import nearest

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
    reference, questions = course.reference, course.settings.questions
    stubs: dict[str, str] = {}

    def stub(name: str) -> str:
        if name not in questions:
            raise KitError(
                f'{LESSON} has a stub for "{name}", which is not among the questions in '
                f'otter_config.json. The nearest is "{nearest(name, questions)}".'
            )
        stubs[name] = course.solution(name) if solved else reference.stub(name)
        return stubs[name]

    def has(*names: str) -> bool:
        for name in set(names) - reference.functions.keys():
            suggestion = nearest(name, reference.functions)
            raise KitError(f'{LESSON} asks has("{name}"). Did you mean "{suggestion}"?')
        return all(name in questions for name in names)

    # Jinja's usual braces would clash with LaTeX's.
    jinja = jinja2.Environment(
        "<%", "%>", "<<", ">>", "<#", "#>", trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    try:
        text = jinja.from_string((course.root / LESSON).read_text(encoding="utf-8-sig")).render(
            title=course.settings.title,
            release_url=course.settings.release_url,
            banned=course.settings.banned_libraries,
            points={name: f"{points:g}" for name, points in questions.items()},
            has=has,
            figures=figures,
            solved=solved,
            stub=stub,
            given=lambda name: reference.with_needs((name,), ("np",)),
            answer_cell=f"<!-- #region -->\n{PLACEHOLDER}\n<!-- #endregion -->",
        )
    except (jinja2.TemplateError, UnicodeError) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename in ("<template>", "<unknown>")]
        raise KitError(f"{LESSON}{f', line {lines[-1]}' if lines else ''}: {error}") from None
    cells = jupytext.reads(text, fmt={"extension": ".md", "split_at_heading": True}).cells
    cells = [cell for cell in cells if cell.source.strip()]
    for name in questions:
        if [c.source for c in cells if c.cell_type == "code"].count(stubs.get(name)) != 1:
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
