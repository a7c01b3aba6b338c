"""Splits a download into submissions, and keeps one for each student: their latest."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable
from pathlib import Path

from .entries import Entry
from .listing import CHECKPOINTS
from .platforms import (
    Items,
    Student,
    Submission,
    blackboard,
    brightspace,
    canvas,
    gradescope,
    moodle,
)

SUFFIXES = re.compile(r"(?i)(\.(ipynb|py|zip|json|txt))+$")


def top_items(entries: list[Entry]) -> Items:
    items = defaultdict(list)
    for entry in entries:
        if entry.parts[0] != CHECKPOINTS:
            items[entry.parts[0]].append(entry)
    return items


def _recognise(items: Items, enrolled: Container[str]) -> dict[str, Submission]:
    known = blackboard.submissions(items) | moodle.submissions(items)
    known = brightspace.submissions(items) | known
    # Canvas's names are the least distinctive.
    rest = {item: entries for item, entries in items.items() if item not in known}
    return known | canvas.submissions(rest, enrolled)


def is_download(entries: list[Entry]) -> bool:
    items = top_items(entries)
    return gradescope.INDEX in items or 2 * len(_recognise(items, ())) >= max(len(items), 1)


def split(entries: list[Entry], enrolled: Container[str] = ()) -> list[Submission]:
    """Return each attempt in one download or folder. `enrolled` holds the gradebook's ids."""
    items = top_items(entries)
    if gradescope.INDEX in items:
        return list(gradescope.submissions(items))
    known = _recognise(items, enrolled)
    if any(one.platform == "brightspace" for one in known.values()):
        items.pop("index.html", None)
    attempts: dict[Hashable, Submission] = {}
    for item, inside in items.items():
        one = known.get(item) or Submission([_named_after(item, inside)], inside, attempt=item)
        first = attempts.setdefault((one.platform, *one.students, one.attempt), one)
        if first is not one:
            first.entries += one.entries
            first.order = max(first.order, one.order)
            first.reply_to = max(first.reply_to, one.reply_to, key=canvas.reply_rank)
    return [one for one in attempts.values() if not canvas.is_test_student(one, enrolled)]


def _named_after(item: str, inside: list[Entry]) -> Student:
    stem = SUFFIXES.sub("", item) if SUFFIXES.search(item) else Path(item).stem
    return Student(stem if stem and len(inside[0].parts) == 1 else item)


def latest_attempts(submissions: Iterable[Submission]) -> list[Submission]:
    attempts: dict[Hashable, list[Submission]] = defaultdict(list)
    for one in submissions:
        # Only a platform's id proves that two submissions are one person's.
        key = len(attempts) if one.platform == "files" else (one.platform, frozenset(one.students))
        attempts[key].append(one)
    return [_latest(several) if several[1:] else several[0] for several in attempts.values()]


def _latest(attempts: list[Submission]) -> Submission:
    """Go by the platform's names, else by the dates in the zips, else by the inputs' order."""
    dates = {id(one): max((entry.saved for entry in one.entries), default=()) for one in attempts}
    if all(one.order for one in attempts):
        attempts.sort(key=lambda one: one.order)
    elif attempts[0].platform == "brightspace" and len({one.attempt for one in attempts}) > 1:
        attempts[-1].entries = [entry for one in attempts for entry in one.entries]
        attempts[-1].doubts.append("the dates of its attempts cannot be read, so the best counts")
        return attempts[-1]
    elif all(dates.values()):
        attempts.sort(key=lambda one: dates[id(one)])
    latest = next(filter(_holds_work, attempts[::-1]), attempts[-1])
    # A second download repeats the work of everyone who handed in nothing new.
    distinct = {frozenset((entry.name, entry.size) for entry in one.entries) for one in attempts}
    if latest is not attempts[-1]:
        latest.doubts.append("the latest attempt holds no notebook, so an earlier one was graded")
    elif len(distinct) > 1:
        latest.notes.append(f"it has {len(distinct)} attempts, and the latest was graded")
    return latest


def _holds_work(submission: Submission) -> bool:
    return any(entry.looks_like_work for entry in submission.entries)


def fold_in_loose_files(
    submissions: list[Submission], key: Callable[[Student], Hashable]
) -> list[Submission]:
    """Let a file that bears a student's id, as one sent by email, replace their downloaded work."""
    owners: dict[Hashable, list[Submission]] = defaultdict(list)
    for one in submissions:
        for student in one.students if one.platform != "files" else ():
            owners[key(student)].append(one)
    kept, replaced = [], set()
    for one in submissions:
        owner, *rivals = owners.get(key(one.students[0])) or [one]
        if one.platform != "files" or owner is one or rivals:
            kept.append(one)
        elif _holds_work(one) and id(owner) not in replaced:
            replaced.add(id(owner))
            owner.entries = one.entries
            owner.doubts.append(f"the download's files were set aside for {one.attempt}")
        else:
            owner.entries += one.entries
    return kept
