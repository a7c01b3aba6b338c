"""Results as text for a terminal."""

import statistics
import textwrap
from collections import Counter
from collections.abc import Sequence

from ..course.settings import Settings
from ..grading.results import Result
from .tables import number, question_text

SHOWN_STUDENTS = 10
WIDTH = 100


def _harmless(lines: list[str]) -> str:
    """Students' text must not be able to move the cursor or recolour the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in "\n".join(lines))


def _indented(text: str) -> list[str]:
    return [
        textwrap.fill(line, WIDTH, initial_indent="  ", subsequent_indent="  ")
        for line in text.split("\n")
    ]


def feedback(settings: Settings, result: Result) -> str:
    score = (
        "no score"
        if result.total is None
        else f"{number(result.total)} / {number(settings.possible)}"
    )
    lines = [f"{result.name or result.student}: {score} ({result.status})"]
    lines += _indented(result.notes) if result.notes else []
    for question in result.questions:
        lines += ["", f"{question.name}: {number(question.score)} / {number(question.possible)}"]
        lines += _indented(question_text(question))
        if question.feedback and question.code:
            lines += ["", textwrap.indent(question.code.expandtabs(4), "  | ", lambda line: True)]
    for written in result.written_answers:
        lines += [
            "",
            f"Written question {written.question}",
            *_indented(written.answer or "No answer."),
        ]
    return _harmless(lines)


def summary(settings: Settings, results: Sequence[Result]) -> str:
    counts = Counter(result.status for result in results)
    lines = [", ".join(f"{count} {status}" for status, count in counts.most_common()) + "."]
    if totals := [result.total for result in results if result.total is not None]:
        lines[0] += (
            f" Mean {statistics.fmean(totals):.1f} and median {statistics.median(totals):.1f}"
            f" out of {number(settings.possible)}."
        )
    attention = [result for result in results if result.status != "graded"]
    for result in attention[:SHOWN_STUDENTS]:
        lines += _indented(f"{result.name or result.student} ({result.status}): {result.notes}")
    if len(attention) > SHOWN_STUDENTS:
        lines.append(f"  The report lists {len(attention) - SHOWN_STUDENTS} more.")
    return _harmless(lines)
