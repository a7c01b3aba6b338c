"""Notices notebooks that another course handed out, by the `course_id` that `build` gave them."""

from collections import Counter
from collections.abc import Sequence

from ..course.folder import Course
from ..course.settings import FILE_NAME
from ..errors import KitError


def stray_notes(mark: str, course: Course) -> list[str]:
    """Return the reason to review a notebook with this mark, if there is one."""
    ours = course.settings.course_id
    if mark in ("", ours):
        return []
    return [f"This notebook was handed out by the course {mark[:60]!r}, not by {ours!r}."]


def refuse_another_courses_class(marks: Sequence[str], course: Course) -> None:
    """`marks` has one entry for each submission that could be read."""
    strays = Counter(mark[:60] for mark in marks if stray_notes(mark, course))
    if 2 * strays.total() > len(marks):
        other = strays.most_common(1)[0][0]
        raise KitError(
            f"Nothing was graded, because {strays.total()} of {len(marks)} submissions come from "
            f"another course, {other!r}, and this one is {course.settings.course_id!r}. "
            f"Pass --course with the folder whose {FILE_NAME} has that course_id. If these "
            "notebooks do belong here, give this course that course_id."
        )
