"""The late policy, applied to Gradescope's record of a submission."""

import math
from datetime import datetime, timedelta
from typing import Any

from dateutil.parser import isoparse

from ..course.settings import LatePolicy


def days_late(policy: LatePolicy, metadata: dict[str, Any]) -> int:
    """Count the days begun since the grace period ended. A group gets its latest due date."""
    everyone = metadata["assignment"]["due_date"]
    own = [(user.get("assignment") or {}).get("due_date") for user in metadata.get("users") or [{}]]
    due: datetime = max(isoparse(date or everyone) for date in own)
    overdue = isoparse(metadata["created_at"]) - due - timedelta(minutes=policy.grace_minutes)
    return max(0, math.ceil(overdue / timedelta(days=1)))
