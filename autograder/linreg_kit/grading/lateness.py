"""The late policy, which `grade` and the Gradescope autograder share."""

import math
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

import msgspec

from ..course.settings import LatePolicy
from .results import Result, number


def overdue(metadata: dict[str, Any]) -> timedelta:
    """Read Gradescope's record of a submission. A group gets its latest due date."""
    everyone = metadata["assignment"]["due_date"]
    own = [(user.get("assignment") or {}).get("due_date") for user in metadata.get("users") or [{}]]
    due = max(msgspec.convert(date or everyone, datetime) for date in own)
    return msgspec.convert(metadata["created_at"], datetime) - due


def days_counted(policy: LatePolicy, late_by: timedelta) -> int:
    """Count the days begun since the grace period ended."""
    past_grace = late_by - timedelta(minutes=policy.grace_minutes)
    return max(0, math.ceil(past_grace / timedelta(days=1)))


def penalised(policy: LatePolicy, result: Result, days: int) -> Result:
    percent = min(100, days * policy.percent_per_day)
    if result.total is None or not percent:
        return result
    total = round(result.total * (1 - percent / 100), 5)
    note = f"Handed in {days} {'day' if days == 1 else 'days'} late: {percent:g}% is deducted."
    sums = f"{number(result.total)} points less {percent:g}% leaves {number(total)}."
    return replace(
        result,
        total=total,
        file_notes=[*result.file_notes, note],
        adjustments={**result.adjustments, "Late penalty": sums},
    )
