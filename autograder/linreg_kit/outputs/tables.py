"""Results as data: the rows of grades.csv, and Gradescope's JSON."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from ..course.settings import Settings
from ..grading.results import WRITTEN, QuestionResult, Result, number
from ..intake.written import WrittenAnswer

# Where the list separator is a semicolon, a spreadsheet starts a new cell after one too.
_FORMULA_STARTS = re.compile(r"^(?= *[=+\-@\t\r])|(?<=;)(?=[=+\-@])")
_DEFUSED = re.compile(r"(?:^|(?<=;))'(?= *[=+\-@\t\r])")


def score_columns(settings: Settings) -> list[str]:
    return [*settings.questions, *(WRITTEN + question for question in settings.written)]


def scores(settings: Settings, result: Result) -> list[float | None]:
    given = {question.name: question.score for question in result.questions}
    marked = {written.question: written.score for written in result.written_answers}
    return [*map(given.get, settings.questions), *map(marked.get, settings.written)]


def grade_rows(settings: Settings, results: Sequence[Result]) -> list[list[Any]]:
    numbers = [*score_columns(settings), "total"]
    return [["student", "name", "file", *numbers, "status", "late", "notes"]] + [
        [r.student, r.name, r.file, *scores(settings, r), r.total, r.status, r.late, r.notes]
        for r in results
    ]


def to_csv(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    content = text.getvalue()
    # Excel needs the byte-order mark for accented names, and some scripts trip over it.
    return content.encode("ascii" if content.isascii() else "utf-8-sig")


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return _FORMULA_STARTS.sub("'", value.replace("\0", ""))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else number(value)


def as_typed(cell: str) -> str:
    """Undo what `to_csv` does to keep text from running as a formula."""
    return _DEFUSED.sub("", cell)


def question_text(question: QuestionResult) -> str:
    parts = [question.comment, question.feedback]
    if not all(check.passed for check in question.checks):
        checks = (f"  {'passed' if c.passed else 'failed'}: {c.name}" for c in question.checks)
        parts.append("\n".join(checks))
    return "\n\n".join(filter(None, parts)) or "All checks passed."


def written_score(settings: Settings, written: WrittenAnswer) -> str:
    if written.question not in settings.written:
        return "no points"
    if written.score is None:
        return "not marked yet"
    return f"{number(written.score)} / {number(settings.written[written.question])}"


def gradescope_result(settings: Settings, result: Result) -> dict[str, Any]:
    visibility = settings.show_hidden_when if settings.show_hidden else "hidden"
    public = [f"{q.name}: {q.public_feedback or 'passed.'}" for q in result.questions]
    passed = public and not any(question.public_feedback for question in result.questions)
    tests: list[dict[str, Any]] = [
        {
            "name": "Public Tests",
            "status": "passed" if passed else "failed",
            "visibility": "visible",
            "output": "\n\n".join(public or result.file_notes),
        }
    ]
    tests += [
        {
            "name": question.name,
            "score": question.score,
            "max_score": question.possible,
            "visibility": visibility,
            "output": question_text(question),
            "extra_data": {"mistake": question.mistake},
        }
        for question in result.questions
    ]
    tests += [
        {
            "name": WRITTEN + one.question,
            "score": one.score or 0,
            "max_score": settings.written.get(one.question, 0),
            "visibility": visibility,
            "output": one.comment,
        }
        for one in result.written_answers
        if one.score is not None or one.comment
    ]
    tests += [
        {"name": heading, "visibility": visibility, "output": text}
        for heading, text in result.adjustments.items()
    ]
    return {
        **({} if result.total is None else {"score": result.total}),
        "output": "\n".join([settings.title, *result.file_notes]),
        # The default format would render a student's text as HTML.
        "output_format": "text",
        "test_output_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
    }


def to_json(document: dict[str, Any]) -> bytes:
    return json.dumps(document, indent=2, allow_nan=False).encode() + b"\n"
