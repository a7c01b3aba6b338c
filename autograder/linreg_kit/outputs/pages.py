"""The feedback page and the class report. Both are single files that work offline."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from ..checks.display import code_marked
from ..course.settings import Settings
from ..grading.results import QuestionResult, Result, needing_a_look, number, out_of
from . import tables
from .alike import near_copies

BINS = 10


@cache
def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = lambda value: "" if value is None else number(round(value, 2))
    environment.filters["message"] = lambda text: Markup(code_marked(text))
    environment.globals.update(tables=tables, out_of=out_of)
    return environment.get_template(name)


def feedback_page(settings: Settings, result: Result) -> bytes:
    return template("feedback.html").render(settings=settings, result=result).encode()


def report_page(
    settings: Settings, results: Sequence[Result], file_names: Mapping[str, str], confinement: str
) -> bytes:
    totals = [result.total for result in results if result.total is not None]
    bins = Counter(min(int(total / out_of(settings) * BINS), BINS - 1) for total in totals)
    by_question: dict[str, list[QuestionResult]] = defaultdict(list)
    for result in results:
        for question in result.questions:
            by_question[question.name].append(question)
    page = template("report.html").render(
        settings=settings,
        results=results,
        file_names=file_names,
        confinement=confinement,
        attention=needing_a_look(results),
        scored=len(totals),
        mean=statistics.fmean(totals) if totals else None,
        median=statistics.median(totals) if totals else None,
        bins=[bins[i] for i in range(BINS)],
        pass_rates={name: _pass_rates(marks) for name, marks in by_question.items()},
        mistakes=_mistakes(results),
        written=_written_answers(results),
    )
    return page.encode()


def _pass_rates(marks: list[QuestionResult]) -> list[tuple[str, float]]:
    """Return the share with full marks, then the share that passed each check."""
    rates = [("", statistics.fmean(mark.score == mark.possible for mark in marks))]
    for checks in zip(*(mark.checks for mark in marks)):
        rates.append((checks[0].name, statistics.fmean(check.passed for check in checks)))
    return rates


def _mistakes(results: Sequence[Result]) -> list[dict[str, Any]]:
    """One diagnosis is one row, whatever the questions in which it was made."""
    groups = defaultdict(list)
    for result in results:
        for one in result.questions:
            if one.score < one.possible and one.feedback:
                groups[one.mistake, "" if one.mistake else one.name].append((result, one))
    rows: list[dict[str, Any]] = [
        {
            "mistake": mistake,
            "questions": Counter(one.name for _, one in group),
            "students": list({result.student: result for result, _ in group}.values()),
            # The shortest is the one least mixed up with other mistakes.
            "example": min((one.feedback.partition("\n")[0] for _, one in group), key=len),
        }
        for (mistake, _), group in groups.items()
    ]
    return sorted(rows, key=lambda row: -len(row["students"]))


def _written_answers(results: Sequence[Result]) -> list[dict[str, Any]]:
    groups = defaultdict(list)
    for result in results:
        for written in result.written_answers:
            groups[written.question].append((result, written))
    return [
        {
            "question": question,
            "answers": [written for _, written in pairs],
            "doubtful": [result for result, written in pairs if result.for_the_marker(written)],
            "copies": [
                [pairs[position] for position in copies]
                for copies in near_copies([one.answer for _, one in pairs], pairs[0][1].prompt)
                # A group's members share one file.
                if len({pairs[position][0].file for position in copies}) > 1
            ],
        }
        for question, pairs in groups.items()
    ]
