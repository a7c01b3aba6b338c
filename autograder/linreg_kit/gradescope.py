"""What `run_autograder` runs: grades the one submission under a Gradescope root folder."""

import json
import os
import signal
import sys
import tempfile
import time
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import psutil
from msgspec import structs

from .course.folder import DEFAULT, PACKAGE, Course, open_course
from .course.settings import FILE_NAME, Settings, read_settings
from .course.suite import load_suite
from .course.trees import write_tree
from .errors import KitError
from .grading.lateness import days_counted, overdue, penalised
from .grading.results import Result
from .grading.submission import Marker, our_fault
from .intake.listing import folder_entries
from .intake.written import WrittenAnswer
from .outputs.tables import gradescope_result, to_json
from .supervisor.client import open_nursery
from .supervisor.probe import probe

DEFAULT_TIMEOUT_SECONDS = 600
# Shares of the platform's time limit: for the answers, and at which we give up altogether.
ANSWERS_SHARE, GIVE_UP_SHARE = 0.75, 0.9
METADATA, RESULTS = "submission_metadata.json", "results/results.json"
PRIVATE = ("source", "submission", "results", METADATA)
# The self-test's cell. It spoils an answer unless a worker can use the libraries that students do.
SELF_TEST = """\
{answers}

try:
    import pandas, scipy.linalg, sklearn.linear_model, tqdm
    pandas.Series([1, 2]).plot().figure.savefig("picture.png")
    get_ipython().run_line_magic("time", "pass")
except Exception as error:
    def {first}(*args, cause=repr(error), **options):
        raise RuntimeError(cause)
"""


class OutOfTime(BaseException):
    """Not an Exception, so that nothing on the way up takes it for a submission's."""


def run(root: Path) -> None:
    """Replace the notice of failure that `run_autograder` has already written."""
    # The platform recreates some of these for every run, so setup.sh cannot do this.
    for path in filter(Path.exists, (root / name for name in PRIVATE)):
        path.chmod(0o700 if path.is_dir() else 0o600)
    # Workers become other users, who must be able to read the copy of the handouts.
    os.umask(0o022)
    course = _course()
    result = _mark_in_time(root, course)
    late_by = _overdue(root)
    result = _with_late_policy(course.settings, result, late_by)
    draft = (root / RESULTS).with_suffix(".draft")
    draft.write_bytes(to_json(_document(result, course.settings, late_by)))
    draft.replace(root / RESULTS)
    # Only staff see this. As a hidden test, it would keep the total from the student as well.
    print(f"Notes for staff\nStatus: {result.status}\n{result.notes}")


def _course() -> Course:
    """Open the zip's course under the settings at the top of the zip, which staff may edit."""
    top = PACKAGE.parents[1] / FILE_NAME
    if top.exists() and top.parent != DEFAULT:
        read_settings(top)
        (DEFAULT / FILE_NAME).write_bytes(top.read_bytes())
    return open_course(DEFAULT)


def _mark_in_time(root: Path, course: Course) -> Result:
    timeout = float(os.environ.get("TIMEOUT_SECONDS") or DEFAULT_TIMEOUT_SECONDS)

    def give_up(*unused: object) -> None:
        raise OutOfTime(f"grading did not finish within the platform's {timeout:g} seconds")

    signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, max(timeout * GIVE_UP_SHARE - _seconds_so_far(), 0.1))
    try:
        return _mark(root, _within(course, timeout * ANSWERS_SHARE - _seconds_so_far()))
    except (Exception, OutOfTime) as error:
        return our_fault(error)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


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


def _overdue(root: Path) -> timedelta | None:
    try:
        return max(overdue(json.loads((root / METADATA).read_bytes())), timedelta())
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None


def _with_late_policy(settings: Settings, result: Result, late_by: timedelta | None) -> Result:
    policy = settings.late_policy
    if not policy.percent_per_day:
        return result
    if late_by is None:
        result.staff_notes.append("No late penalty: Gradescope gave no due date.")
        return result
    days = days_counted(policy, late_by)
    if days and settings.written:
        result.staff_notes.append("Take the late percentage off the manual marks too.")
    return penalised(policy, result, days)


def _document(result: Result, settings: Settings, late_by: timedelta | None) -> dict[str, Any]:
    document = gradescope_result(settings, result)
    document["tests"] += [_written_test(result, one) for one in result.written_answers]
    if late_by is not None:
        # Gradescope's export keeps this and has no due dates, so `grade` reads lateness from here.
        document["extra_data"] = {"overdue_seconds": late_by.total_seconds()}
    if result.total is None:
        # Gradescope requires a score. A hidden test keeps this one from being shown.
        notes = f"Status: {result.status}\n{result.notes}"
        document["tests"].append({"name": "No score", "visibility": "hidden", "output": notes})
        document["score"] = 0
    return document


def _written_test(result: Result, written: WrittenAnswer) -> dict[str, str]:
    """These are the student's own words, and a visible test hides no total."""
    answer = f"Answer: {written.answer or '(none found)'}"
    parts = (written.prompt, answer, result.for_the_marker(written))
    output = "\n\n".join(filter(None, parts)).replace("\0", "")
    return {
        "name": f"Written question {written.question}",
        "visibility": "visible",
        "output": output,
    }


def self_test() -> None:
    """Take the reference through a whole run, so that a fault of ours fails the image's build."""
    course = _course()
    names = list(course.settings.questions)
    source = SELF_TEST.format(answers="\n\n".join(map(course.solution, names)), first=names[0])
    cell = {"cell_type": "code", "source": source}
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [cell]}
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        write_tree(root, {"submission/reference.ipynb": to_json(notebook), RESULTS: b""})
        run(root)
        document = (root / RESULTS).read_text(encoding="utf-8")
    # The total will not do: under a `score_threshold` it can be full with a question failed.
    scored = [test for test in json.loads(document)["tests"] if "score" in test]
    if not scored or any(test["score"] < test["max_score"] for test in scored):
        raise KitError(f"The reference does not earn full marks in this image: {document}")
    print("The reference earns full marks in this image.")


def main(argument: str) -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        self_test() if argument == "--self-test" else run(Path(argument).resolve())
    except KitError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(sys.argv[1])
