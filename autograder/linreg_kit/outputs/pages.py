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
from ..grading.results import QuestionResult, Result
from .tables import number

BINS = 10
SHOWN_MISTAKES = 12
_URGENCY = {"error": 0, "unreadable": 1, "review": 2, "missing": 3}


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = lambda value: "" if value is None else number(round(value, 2))
    environment.filters["message"] = lambda text: Markup(code_marked(text))
    return environment.get_template(name)


def feedback_page(settings: Settings, result: Result) -> bytes:
    return _template("feedback.html").render(settings=settings, result=result).encode()


def report_page(
    settings: Settings, results: Sequence[Result], file_names: Mapping[str, str], confinement: str
) -> bytes:
    totals = [result.total for result in results if result.total is not None]
    bins = Counter(min(int(total / settings.possible * BINS), BINS - 1) for total in totals)
    width = settings.possible / BINS
    by_question: dict[str, list[QuestionResult]] = defaultdict(list)
    for result in results:
        for question in result.questions:
            by_question[question.name].append(question)
    page = _template("report.html").render(
        settings=settings,
        results=results,
        file_names=file_names,
        confinement=confinement,
        attention=sorted(
            (result for result in results if result.status in _URGENCY),
            key=lambda result: _URGENCY[result.status],
        ),
        scored=len(totals),
        mean=statistics.fmean(totals) if totals else None,
        median=statistics.median(totals) if totals else None,
        bins=[(i * width, (i + 1) * width, bins[i]) for i in range(BINS)],
        pass_rates={name: _pass_rates(marks) for name, marks in by_question.items()},
        mistakes=_common_mistakes(by_question),
        written=_written_answers(results),
    )
    return page.encode()


def _pass_rates(marks: list[QuestionResult]) -> list[tuple[str, float]]:
    """Return the share with full marks, then the share that passed each check."""
    rates = [("", statistics.fmean(mark.score == mark.possible for mark in marks))]
    for checks in zip(*(mark.checks for mark in marks)):
        rates.append((checks[0].name, statistics.fmean(check.passed for check in checks)))
    return rates


def _common_mistakes(by_question: Mapping[str, list[QuestionResult]]) -> list[dict[str, Any]]:
    groups = defaultdict(list)
    for name, marks in by_question.items():
        for mark in marks:
            if mark.score < mark.possible:
                groups[name, mark.mistake].append(mark)
    commonest = sorted(groups.items(), key=lambda group: -len(group[1]))[:SHOWN_MISTAKES]
    return [
        {
            "question": name,
            "mistake": mistake,
            "count": len(marks),
            # The shortest is the one least mixed up with other mistakes.
            "example": min((mark.feedback.partition("\n\n")[0] for mark in marks), key=len),
        }
        for (name, mistake), marks in commonest
    ]


def _written_answers(results: Sequence[Result]) -> list[dict[str, Any]]:
    groups = defaultdict(list)
    for result in results:
        for written in result.written_answers:
            groups[written.question].append((result, written))
    return [
        {
            "question": question,
            # A student can edit their own copy of the prompt, but not everyone's.
            "prompt": statistics.mode(written.prompt for _, written in pairs),
            "answers": [(result, written.answer) for result, written in pairs if written.answer],
        }
        for question, pairs in sorted(groups.items())
    ]
