"""Fills in the template solutions/lesson.md. Grading reads the result too, so this stays light."""

import json
import re
import traceback
from functools import lru_cache
from typing import Any

import jinja2

from ..errors import KitError
from .folder import FIGURES, LESSON, Course
from .settings import nearest

PLACEHOLDER = "*Replace this line with your answer.*"
_CODE_CELL = re.compile(r"(?ms)^```python\b[^\n]*\n(.*?)\n```")


def answer_cell(course: Course, name: str, solved: bool) -> str:
    return course.solution(name) if solved else course.reference.stub(name)


def _figures(course: Course) -> dict[str, Any]:
    path = course.root / FIGURES
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (ValueError, TypeError) as error:
        raise KitError(f"{path} is not a JSON object: {error}") from None


def data_name(course: Course) -> str:
    return str(_figures(course).get("data", {}).get("name", ""))


def code_cells(text: str) -> list[str]:
    return _CODE_CELL.findall(text)


@lru_cache(maxsize=4)
def _template(source: str) -> jinja2.Template:
    # Jinja's usual braces would clash with LaTeX's.
    return jinja2.Environment(
        "<%", "%>", "<<", ">>", "<#", "#>", trim_blocks=True, undefined=jinja2.StrictUndefined
    ).from_string(source)


def built_text(course: Course, solved: bool = False) -> str:
    """Return the lesson as Markdown, with the figures of the last build."""
    reference, questions, data = course.reference, course.settings.questions, data_name(course)

    def stub(name: str) -> str:
        if name not in questions:
            raise KitError(
                f'{LESSON} has a stub for "{name}", which is not among the questions in '
                f'otter_config.json. The nearest is "{nearest(name, questions)}".'
            )
        return answer_cell(course, name, solved)

    def has(*names: str) -> bool:
        for name in set(names) - reference.functions.keys():
            suggestion = nearest(name, reference.functions)
            raise KitError(f'{LESSON} asks has("{name}"). Did you mean "{suggestion}"?')
        return all(name in questions for name in names)

    try:
        return _template((course.root / LESSON).read_text(encoding="utf-8-sig")).render(
            title=course.settings.title,
            release_url=course.settings.release_url,
            banned=course.settings.banned_libraries,
            points={name: f"{points:g}" for name, points in questions.items()},
            written={name: f"{points:g}" for name, points in course.settings.written.items()},
            has=has,
            about=lambda name: name == data,
            figures=_figures(course),
            solved=solved,
            stub=stub,
            given=lambda name: reference.with_needs((name,), ("np",)),
            answer_cell=f"<!-- #region -->\n{PLACEHOLDER}\n<!-- #endregion -->",
        )
    except (jinja2.TemplateError, ArithmeticError, LookupError, TypeError, ValueError) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename in ("<template>", "<unknown>")]
        raise KitError(f"{LESSON}{f', line {lines[-1]}' if lines else ''}: {error}") from None
