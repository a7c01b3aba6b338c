"""Results as text for a terminal."""

import re
import statistics
import textwrap
from collections import Counter
from collections.abc import Sequence

from ..course.settings import Settings
from ..grading.results import QuestionResult, Result, needing_a_look, number, out_of
from .tables import question_text, written_score

SHOWN_STUDENTS = 10
WIDTH = 100


def _harmless(lines: list[str]) -> str:
    """Students' text must not be able to move the cursor or recolour the terminal."""
    return re.sub(r"(?!\n)[\x00-\x1f\x7f-\x9f]", "?", "\n".join(lines))


def _indented(text: str, indent: str = "  ") -> list[str]:
    return [
        textwrap.fill(line, WIDTH, initial_indent=indent, subsequent_indent=indent)
        for line in text.split("\n")
    ]


def _numbered(question: QuestionResult) -> list[str]:
    lines = enumerate(question.code.expandtabs(4).split("\n"), question.first_line)
    return [f"{line:>5} | {code}" for line, code in lines]


def feedback(settings: Settings, result: Result) -> str:
    """Return what the student may read."""
    most = number(out_of(settings))
    score = "no score" if result.total is None else f"{number(result.total)} / {most}"
    lines = [f"{result.name or result.student}: {score}"]
    for note in [*result.file_notes, *result.adjustments.values()]:
        lines += _indented(note)
    for question in result.questions:
        lines += ["", f"{question.name}: {number(question.score)} / {number(question.possible)}"]
        lines += _indented(question_text(question))
        if question.feedback and question.code:
            lines += ["", *_numbered(question)]
    for written in result.written_answers:
        lines += ["", f"Written answer {written.question}: {written_score(settings, written)}"]
        lines += _indented(written.answer or written.note or "No answer.", "  > ")
        lines += _indented(written.comment) if written.comment else []
    return _harmless(lines)


def for_staff(result: Result) -> str:
    return _harmless([f"Status: {result.status}", *_indented(" ".join(result.staff_notes))]).strip()


def notices(sentences: Sequence[str]) -> str:
    more = [f"And {len(sentences) - SHOWN_STUDENTS} more."] if sentences[SHOWN_STUDENTS:] else []
    return _harmless([*sentences[:SHOWN_STUDENTS], *more])


def summary(settings: Settings, results: Sequence[Result]) -> str:
    counts = Counter(result.status for result in results)
    lines = [", ".join(f"{count} {status}" for status, count in counts.most_common()) + "."]
    if totals := [result.total for result in results if result.total is not None]:
        lines[0] += (
            f" Mean {statistics.fmean(totals):.1f} and median {statistics.median(totals):.1f}"
            f" out of {number(out_of(settings))}."
        )
    attention = needing_a_look(results)
    for result in attention[:SHOWN_STUDENTS]:
        who = f"{result.student} {result.name}".strip()
        lines += _indented(f"{who} ({result.concern}): {result.notes}".strip(": "))
    if len(attention) > SHOWN_STUDENTS:
        lines.append(f"  The report lists {len(attention) - SHOWN_STUDENTS} more.")
    return _harmless(lines)
