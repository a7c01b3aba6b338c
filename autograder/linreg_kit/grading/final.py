"""Turns the grader's result into a student's grade, with people's marks and the late policy."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import timedelta

from ..course.settings import Settings
from ..errors import KitError
from .lateness import days_counted, penalised
from .marks import DAYS_LATE, FILE_NAME, TOTAL, Mark
from .results import WRITTEN, QuestionResult, Result, number, out_of

Marks = Mapping[str, Mark]


def maxima(settings: Settings, written: list[str]) -> dict[str, float]:
    """Return the most that a person may give for each question, and in total."""
    for question in settings.written.keys() - written:
        raise KitError(f'"written" gives points to "{question}", which the lesson does not ask.')
    points = {WRITTEN + question: settings.written.get(question, 0) for question in written}
    points |= {**settings.questions, TOTAL: out_of(settings)}
    return {question: round(most, 5) for question, most in points.items()}


def finalised(
    settings: Settings, result: Result, marks: Marks, overdue: timedelta | None
) -> Result:
    result = _with_marks(settings, result, marks)
    total = marks.get(TOTAL) or Mark("", TOTAL)
    if total.score is None:
        result = _with_lateness(settings, result, marks.get(DAYS_LATE), overdue)
        result = _doubting(settings, _awaiting_marks(settings, result), marks.values())
    else:
        note = f"Staff set the total to {number(total.score)}."
        result = replace(
            result,
            status="graded",
            provisional=False,
            total=total.score,
            adjustments={"Total": note},
            staff_notes=[*result.staff_notes, note],
        )
        result = _doubting(settings, result, [total])
    if result.provisional:
        note = "This total is not final: staff have still to confirm it."
        result = replace(result, adjustments={"Not final": note, **result.adjustments})
    said = (marks[question].comment for question in (TOTAL, DAYS_LATE) if question in marks)
    if comment := "\n".join(filter(None, said)):
        result = replace(result, adjustments={**result.adjustments, "Comment": comment})
    return result


def for_review(result: Result, note: str, provisional: bool = False) -> Result:
    return replace(
        result,
        status=result.status if result.total is None else "review",
        provisional=result.provisional or provisional,
        staff_notes=[*result.staff_notes, note],
    )


def _with_marks(settings: Settings, result: Result, marks: Marks) -> Result:
    if result.total is None:
        scored = {mark.question for mark in marks.values() if mark.score is not None}
        note = f"{FILE_NAME} has scores, but with no work only `total` counts."
        return for_review(result, note) if scored - {TOTAL, DAYS_LATE} else result
    questions = [_overridden(one, marks.get(one.name)) for one in result.questions]
    written = [
        replace(one, score=(mark := marks[WRITTEN + one.question]).score, comment=mark.comment)
        for one in result.written_answers
    ]
    earned = round(sum(one.score for one in questions), 5)
    counted = settings.total(earned)
    total = round(counted + sum(one.score or 0 for one in written), 5)
    result = replace(result, questions=questions, written_answers=written, total=total)
    if counted == earned:
        return result
    note = f"The functions' {number(earned)} points count as {number(counted)}."
    return replace(result, adjustments={**result.adjustments, "Scaling": note})


def _overridden(question: QuestionResult, mark: Mark | None) -> QuestionResult:
    if not mark or mark.score is None:
        return replace(question, comment=mark.comment) if mark else question
    note = (
        f"Staff set this score to {number(mark.score)}; the checks gave {number(question.score)}."
    )
    return replace(question, score=mark.score, comment=f"{note} {mark.comment}".strip())


def _with_lateness(
    settings: Settings, result: Result, given: Mark | None, overdue: timedelta | None
) -> Result:
    policy = settings.late_policy
    if given and given.score is not None:
        # A person's count is final, so the grace period does not shorten it.
        overdue = timedelta(days=given.score, minutes=policy.grace_minutes)
        result = replace(result, late=given.score > 0)
    if overdue is not None:
        return penalised(policy, result, days_counted(policy, overdue))
    if result.late and policy.percent_per_day and result.total:
        note = f"Late by an unknown time. Give `{DAYS_LATE}` in {FILE_NAME}; 0 waives the penalty."
        return for_review(result, note, provisional=True)
    return result


def _awaiting_marks(settings: Settings, result: Result) -> Result:
    waiting = [
        one.question
        for one in result.written_answers
        if one.score is None and one.question in settings.written
    ]
    if not waiting:
        return result
    note = f"This total is not final. Written answers still to be marked: {', '.join(waiting)}."
    return replace(
        result,
        status="unmarked" if result.status == "graded" else result.status,
        provisional=True,
        adjustments={**result.adjustments, "Not final": note},
    )


def _doubting(settings: Settings, result: Result, marks: Collection[Mark]) -> Result:
    """A mark is kept when the work or the points change, but a person must say that it stands."""
    points = maxima(settings, list(settings.written))
    reworked = [mark for mark in marks if mark.earlier_work]
    outdated = [mark for mark in marks if mark.out_of not in (None, points.get(mark.question))]
    changes = ("work has", "earlier_work", reworked), ("points have", "out_of", outdated)
    for what, column, changed in changes:
        if changed and result.total is not None:
            note = (
                f"The {what} changed since the mark on {', '.join(m.question for m in changed)}. "
                f"Check that mark, and clear its `{column}` in {FILE_NAME} to let it stand."
            )
            result = for_review(result, note, any(mark.score is not None for mark in changed))
    return result
