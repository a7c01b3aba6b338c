"""What `run_autograder` runs: grades the one submission under a Gradescope root folder."""

import json
import os
import signal
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil
from msgspec import structs

from .course.folder import DEFAULT, Course, open_course
from .course.settings import Settings
from .course.suite import load_suite
from .course.trees import write_tree
from .grading.lateness import days_late
from .grading.results import Result
from .grading.submission import Marker, our_fault
from .intake.entries import folder_entries
from .outputs.tables import gradescope_result, number, to_json
from .supervisor.client import open_nursery
from .supervisor.probe import probe

DEFAULT_TIMEOUT_SECONDS = 600
# Shares of the platform's time limit: for the answers, and at which we give up altogether.
ANSWERS_SHARE, GIVE_UP_SHARE = 0.75, 0.9
PRIVATE = ("source", "submission", "results", "submission_metadata.json")


class OutOfTime(BaseException):
    """Not an Exception, so that nothing on the way up takes it for a submission's."""


def run(root: Path) -> None:
    """Replace the notice of failure that `run_autograder` has already written."""
    # The platform recreates some of these for every run, so setup.sh cannot do this.
    for path in filter(Path.exists, (root / name for name in PRIVATE)):
        path.chmod(0o700 if path.is_dir() else 0o600)
    course = open_course(DEFAULT)
    timeout = float(os.environ.get("TIMEOUT_SECONDS") or DEFAULT_TIMEOUT_SECONDS)

    def give_up(*unused: object) -> None:
        raise OutOfTime(f"grading did not finish within the platform's {timeout:g} seconds")

    signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, max(timeout * GIVE_UP_SHARE - _seconds_so_far(), 0.1))
    try:
        result = _mark(root, _within(course, timeout * ANSWERS_SHARE - _seconds_so_far()))
    except (Exception, OutOfTime) as error:
        result = our_fault(error)
    signal.setitimer(signal.ITIMER_REAL, 0)
    draft = root / "results" / "results.draft"
    draft.write_bytes(to_json(_document(root, course.settings, result)))
    draft.replace(draft.with_suffix(".json"))


def _seconds_so_far() -> float:
    return min(max(time.time() - psutil.Process().create_time(), 0), 60)


def _within(course: Course, seconds: float) -> Course:
    """Share out the time, so that even if every answer and every retry hangs, each gets a turn."""
    settings = course.settings
    turn = round(max(seconds / (2 * len(settings.questions) + 1), 0.2), 1)
    limits = structs.replace(settings.limits, wall_seconds=min(settings.limits.wall_seconds, turn))
    return replace(course, settings=structs.replace(settings, limits=limits))


def _mark(root: Path, course: Course) -> Result:
    with open_nursery(course, "container", [root]) as nursery:
        marker = Marker(course, load_suite(course), nursery)
        print(f"Confinement: {probe(nursery, course)}")
        return marker.mark(list(folder_entries(root / "submission")))


def _document(root: Path, settings: Settings, result: Result) -> dict[str, Any]:
    policy, deduction = settings.late_policy, ""
    if policy.percent_per_day and result.total is not None:
        try:
            days = days_late(policy, json.loads((root / "submission_metadata.json").read_bytes()))
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            days = 0
            result.staff_notes.append(f"No late penalty: the due date is unknown ({error!r}).")
        if percent := min(100, days * policy.percent_per_day):
            total = round(result.total * (1 - percent / 100), 5)
            deduction = f"{number(result.total)} points less {percent:g}% leaves {number(total)}."
            note = f"Handed in {days} day{'s' * (days > 1)} late: {percent:g}% is deducted."
            result = replace(result, total=total, file_notes=[*result.file_notes, note])
    document = gradescope_result(settings, result)
    tests = document["tests"]
    if deduction:
        tests.append(
            {"name": "Late penalty", "visibility": tests[-1]["visibility"], "output": deduction}
        )
    if result.staff_notes or result.status != "graded":
        notes = f"Status: {result.status}\n{result.notes}"
        tests.append({"name": "Notes for staff", "visibility": "hidden", "output": notes})
    # Gradescope requires a score. The hidden test above keeps this one from being shown.
    document.setdefault("score", 0)
    return document


def self_test() -> None:
    """Grade the reference as a submission, so that a missing package fails the image's build."""
    course = open_course(DEFAULT)
    with tempfile.TemporaryDirectory() as folder:
        # The magic makes the worker use IPython as well.
        script = "\n\n".join(["%time", *map(course.solution, course.settings.questions)])
        write_tree(Path(folder), {"submission/reference.py": script.encode()})
        result = _mark(Path(folder), course)
    if result.total != course.settings.possible:
        sys.exit(f"The reference does not earn full marks in this image: {result}")
    print("The reference earns full marks in this image.")


if __name__ == "__main__":
    self_test() if sys.argv[1] == "--self-test" else run(Path(sys.argv[1]).resolve())
