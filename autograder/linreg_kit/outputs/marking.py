"""The page on which people mark the written answers."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ..checks.display import code_marked
from ..course.folder import Course
from ..course.lesson import built_text
from ..grading.marks import Mark
from ..grading.record import Record
from ..grading.results import WRITTEN, Result
from ..intake.written import Prompt, prompts
from .alike import like_with_like
from .pages import template

# How marking.js starts the name of each edit.
_EDIT = "edit-"


def marking_page(course: Course, results: Sequence[Result], record: Record, id_: str) -> bytes:
    solved = built_text(course, solved=True)
    questions = [
        {
            "id": WRITTEN + prompt.question,
            "label": prompt.question,
            "prompt": code_marked(prompt.text),
            "points": course.settings.written.get(prompt.question, 0),
            "groups": _groups(prompt, results, record),
            **_guidance(prompt, solved),
        }
        for prompt in prompts(course)
    ]
    page = template("marking.html").render(settings=course.settings, questions=questions, id=id_)
    return page.encode()


def _guidance(prompt: Prompt, solved: str) -> dict[str, Any]:
    section = solved.partition(f"**Written question {prompt.question}.**")[2]
    section = section.partition("**Written question ")[0]

    def passage(label: str) -> str:
        found = re.search(rf"(?s)\*\*{label}\.\*\*(.*?)(\n<!--|\n\n(\*\*Rubric|#|```)|\Z)", section)
        return found[1].strip() if found else ""

    rubric = re.sub(r"(?i)^[^:;]*\beach:", "", passage("Rubric"))
    items = [" ".join(item.split()).rstrip(".") for item in re.split(r";|(?:^|\n)\s*[-*] ", rubric)]
    return {
        "model": code_marked(passage("Model answer")),
        "rubric": [{"text": item, "html": code_marked(item)} for item in items if item],
    }


def _groups(prompt: Prompt, results: Sequence[Result], record: Record) -> list[dict[str, Any]]:
    """Identical answers are marked once, unless people have already given them different marks."""
    identical: dict[tuple[str, ...], list[Mark]] = defaultdict(list)
    for result in results:
        for written in result.written_answers:
            if written.question == prompt.question:
                mark = record.of(result.student, WRITTEN + prompt.question)
                note = result.for_the_marker(written)
                # With a note, the text is not the whole answer, so equal texts prove nothing.
                files = ", ".join([result.file, *result.documents])
                own = (result.student, files) if note else ("", "")
                identical[(mark.work, note, *own)].append(mark)
    answers, groups = list(identical.items()), []
    for position in like_with_like([marks[0].answer for _, marks in answers]):
        (work, note, _, file), marks = answers[position]
        # A mark that was typed for one student says nothing of another with the same words.
        for_all = next((mark for mark in marks if _is_from_the_page(mark, record)), None)
        by_mark = defaultdict(list)
        for mark in marks:
            given = for_all if for_all and mark.is_blank else mark
            by_mark[given.score, given.comment].append(_student(mark, record))
        shared = {"text": marks[0].answer, "note": note, "work": work, "file": file}
        groups += [{**shared, "students": students} for students in by_mark.values()]
    return groups


def _is_from_the_page(mark: Mark, record: Record) -> bool:
    edits = [version for source, version in record.taken(mark) if source.startswith(_EDIT)]
    return not mark.is_blank and mark.version in edits


def _student(mark: Mark, record: Record) -> dict[str, Any]:
    return {
        "id": mark.student,
        "name": mark.name,
        "taken": [source for source, _ in record.taken(mark) if source.startswith(_EDIT)],
        "filed": {
            "score": mark.score,
            "outOf": mark.out_of,
            "comment": mark.comment,
            "work": mark.earlier_work or mark.work,
            "version": mark.version,
        },
    }
