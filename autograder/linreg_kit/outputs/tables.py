"""Results as data: the rows of grades.csv, and Gradescope's JSON."""

import csv
import io
import json
from collections.abc import Sequence
from typing import Any

from ..course.settings import Settings
from ..grading.results import QuestionResult, Result
from ..grading.results import number as number

_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def grade_rows(settings: Settings, results: Sequence[Result]) -> list[list[Any]]:
    questions = list(settings.questions)
    rows: list[list[Any]] = [
        ["student", "name", "file", *questions, "total", "status", "late", "notes"]
    ]
    for r in results:
        scores: list[Any] = [question.score for question in r.questions] or [None] * len(questions)
        rows.append([r.student, r.name, r.file, *scores, r.total, r.status, r.late, r.notes])
    return rows


def grades_csv(settings: Settings, results: Sequence[Result]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(
        [_cell(value) for value in row] for row in grade_rows(settings, results)
    )
    content = text.getvalue()
    # Excel needs the byte-order mark for accented names, and some scripts trip over it.
    return content.encode("ascii" if content.isascii() else "utf-8-sig")


def _cell(value: Any) -> str:
    if isinstance(value, str):
        # Where the list separator is a semicolon, a spreadsheet starts a new cell after one.
        for start in "=+-@":
            value = value.replace(f";{start}", f";'{start}")
        return str("'" * value.lstrip(" ").startswith(_STARTS_A_FORMULA) + value.replace("\0", ""))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else number(value)


def question_text(question: QuestionResult) -> str:
    if question.score == question.possible:
        return question.feedback or "All checks passed."
    checks = [f"  {'passed' if c.passed else 'failed'}: {c.name}" for c in question.checks]
    return "\n".join([question.feedback, "", *checks])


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
