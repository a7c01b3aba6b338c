"""Finds a notebook's answers to the written questions."""

import re
from dataclasses import dataclass

from ..course.folder import Course
from ..course.lesson import PLACEHOLDER
from .notebook import Notebook

MAX_WRITTEN_ANSWER = 5000
# The lesson's prompts start like this. The text survives a loss of the cells' metadata.
_PROMPT = re.compile(r"\*\*Written question (\w{1,20})\.\*\*")


@dataclass(frozen=True)
class WrittenAnswer:
    question: str
    prompt: str
    answer: str
    # That the prompt was not found, or that `answer` is not all that the student gave.
    note: str = ""
    score: float | None = None
    comment: str = ""


def written_answers(notebook: Notebook, course: Course) -> list[WrittenAnswer]:
    following = {cell.number - 1: cell.source for cell in notebook.prose}
    answers = {}
    for cell in notebook.prose:
        if prompt := _PROMPT.match(cell.source):
            text = following.get(cell.number, "")
            # With the answer's cell deleted, the lesson's next section would follow.
            text = "" if text.startswith("## ") or _PROMPT.match(text) else text
            answers[prompt[1]] = WrittenAnswer(
                prompt[1],
                cell.source[prompt.end() :].strip()[:MAX_WRITTEN_ANSWER],
                text.replace(PLACEHOLDER, "").strip()[:MAX_WRITTEN_ANSWER],
            )
    return list(answers.values())
