"""Blackboard: the assignment's file download, and the Grade Center's download and upload."""

import re
from itertools import takewhile

from ..sheet import Layout, Lock, Person, Sheet
from . import Items, Student, Submission, known_as

_ITEM = re.compile(r"(?s)(?P<head>.+_.+)_attempt_(?P<time>\d{4}(-\d\d){4,5})_?(?P<own>.*)")
_COLUMN = re.compile(r"(?s)(.*?)(?:\[[^][]*?([\d.,]+) ?([^][\d]*)\])?\s*\|\s*(\d+)")
_NOT_POINTS = re.compile(r"(?i)complete|percent|letter|text")
_NO_GRADE = re.compile(r"(?i)-*|needs (grading|marking).*|in progress.*")
_LOCKS: dict[str, Lock] = {"exempt": "excused", "exempted": "excused"}


def submissions(items: Items) -> dict[str, Submission]:
    names = {item: match for item in items if (match := _ITEM.fullmatch(item))}
    # Titles and usernames may both hold underscores, but only the title is the same for all.
    pieces = zip(*(match["head"].split("_")[:-1] for match in names.values()))
    title = "_".join(same[0] for same in takewhile(lambda same: len({*same}) == 1, pieces))
    return {
        item: Submission(
            [Student(match["head"].removeprefix(f"{title}_"))],
            known_as(items[item], match["own"]),
            "blackboard",
            attempt=match["time"],
            order=tuple(map(int, match["time"].split("-"))),
        )
        for item, match in names.items()
    }


def layout(sheet: Sheet) -> Layout | None:
    headings = {i: m for i, cell in enumerate(sheet.header) if (m := _COLUMN.fullmatch(cell))}
    if not headings:
        return None
    # Where the headings are translated, the columns are still in this order.
    usernames = sheet.find("Username") or [2]
    column = sheet.our_column({i: (match[1], match[4]) for i, match in headings.items()})
    _, points, kind, _ = headings[column].groups("")
    if _NOT_POINTS.search(kind):
        raise sheet.not_points(column, kind)
    names = sheet.find("Last Name", "First Name") or list(range(min(usernames[0], 2)))
    identity = [*usernames, *sheet.find("Student ID")]
    people = [
        Person(
            at,
            row[usernames[0]],
            ", ".join(row[i] for i in names if row[i]),
            sheet.cells(at, identity),
            "" if _NO_GRADE.fullmatch(row[column]) else row[column],
            _LOCKS.get(row[column].lower(), ""),
        )
        for at, row in enumerate(sheet.rows[1:], 1)
        if row[usernames[0]]
    ]
    sent = [*names, *identity, column]
    return Layout("blackboard", people, column, points, sent, delimiter=",", quote_all=True)
