"""Canvas: "Download Submissions", the gradebook's export and import, and re-uploaded feedback."""

import re
import statistics
from collections import Counter
from collections.abc import Container
from pathlib import PurePath

from ..sheet import Layout, Lock, Person, Sheet, read_number
from . import Items, Student, Submission, known_as

_REST = r"(?:(?P<file>[1-9]\d*)_(?P<own>.+)|(?:text|link)\.html)"
_OWNER = r"_(?P<late>(?i:late)_)?(?P<id>[1-9]\d*)_"
# Canvas keeps combining marks in a name, and Python's \w leaves them out.
_NAME = r"[\w\x80-\U0010ffff]*?"
_ANONYMOUS = re.compile(rf"(?s)(?P<late>(?i:late)_)?(?P<name>anon)_(?P<id>[^\W_]+)_{_REST}")
_NAMED = re.compile(rf"(?s)(?P<name>{_NAME}){_OWNER}{_REST}")
_NAME_ENDS_IN_NUMBER = re.compile(rf"(?s)(?P<name>{_NAME}_\d+){_OWNER}{_REST}")
_TEST_STUDENT = ("studenttest", "teststudent")

_ASSIGNMENT = re.compile(r"(?s)(.*)\((\d+)\)")
_NAMES = ("Student", "LastName", "FirstName")
# The importer knows these by their order.
_IDENTITY = ("ID", "SIS User ID", "SIS Login ID", "Integration ID", "Root Account", "Section")
_LOCKS: dict[str, Lock] = {"EX": "excused", "EXCUSED": "excused", "N/A": "not assigned"}


def submissions(items: Items, enrolled: Container[str]) -> dict[str, Submission]:
    found = {}
    for item, match in _read_names(items, enrolled).items():
        name, id_, file, own = match.group("name", "id", "file", "own")
        # A name that the student has used before gets -1, -2 and so on.
        entries = known_as(items[item], re.sub(r"-\d+(?=\.)", "", own or "", count=1))
        found[item] = one = Submission([Student(id_, name)], entries, "canvas", bool(match["late"]))
        if match.re is _ANONYMOUS:
            one.students, one.platform = [Student(id_)], "canvas-anonymous"
        if file:
            one.order = (int(file),)
            # The importer takes the first two pieces that are all digits for the ids.
            one.reply_to = f"{name.replace('_', '')}_{id_}_{file}_feedback{PurePath(own).suffix}"
    return found


def _read_names(items: Items, enrolled: Container[str]) -> dict[str, re.Match[str]]:
    names = {i: match for i in items if (match := _ANONYMOUS.fullmatch(i) or _NAMED.fullmatch(i))}
    # `team_2_41_901_lab` and `ana_41_901_2_lab` can each be read in two ways.
    others = {i: match for i in names if (match := _NAME_ENDS_IN_NUMBER.fullmatch(i))}
    files = [int(match["file"]) for i, match in names.items() if match["file"] and i not in others]
    usual_file = statistics.median(files) if files else None
    for item, other in others.items():
        if names[item].re is _NAMED and _is_likelier(other, names[item], enrolled, usual_file):
            names[item] = other
    # `hw_1_2_ana` and `hw_1_2_bo` only look like Canvas's names, which never share a file id.
    uses = Counter(match.group("id", "file") for match in names.values())
    owners = Counter(id_ for id_, _ in {match.group("id", "name") for match in names.values()})
    return {
        item: match
        for item, match in names.items()
        if owners[match["id"]] == 1 and (not match["file"] or uses[match.group("id", "file")] == 1)
    }


def _is_likelier(
    group: re.Match[str], person: re.Match[str], enrolled: Container[str], usual_file: float | None
) -> bool:
    if (group["id"] in enrolled) != (person["id"] in enrolled):
        return group["id"] in enrolled
    if not (group["file"] and person["file"]):
        return len(person["id"]) <= 3
    # File ids count up, so one assignment's lie close together, and far above a group's number.
    if usual_file:
        return abs(int(group["file"]) - usual_file) < abs(int(person["file"]) - usual_file)
    return len(person["id"]) <= 3 and len(group["file"]) >= len(person["file"])


def is_test_student(submission: Submission, enrolled: Container[str]) -> bool:
    student = submission.students[0]
    on_canvas = submission.platform == "canvas"
    return on_canvas and student.name in _TEST_STUDENT and student.id not in enrolled


def reply_rank(name: str) -> list[bool]:
    """Feedback takes the name of the file that it answers, and a notebook's suits it best."""
    return [name.lower().endswith(suffix) for suffix in (".ipynb", ".zip", ".py")] + [bool(name)]


def layout(sheet: Sheet) -> Layout | None:
    names, ids = sheet.find(*_NAMES), sheet.find("ID")
    if not (names and ids):
        return None
    headings = {i: _ASSIGNMENT.fullmatch(cell) for i, cell in enumerate(sheet.header)}
    assignments = {i: match.groups() for i, match in headings.items() if match}
    column = sheet.our_column(assignments)
    others = [i for i in headings if i not in (*names, *ids, *assignments)]
    sis_ids = sheet.find("SIS User ID")
    points, head, people = "", [0], []
    for at, row in enumerate(sheet.rows[1:], 1):
        # A spreadsheet may have given the id decimals.
        id_ = row[ids[0]] = re.sub(r"[.,]0+$", "", row[ids[0]])
        name = ", ".join(re.sub(r'^="(.*)"$', r"\1", row[i]) for i in names if row[i])
        is_test = re.sub(r"\W", "", name).lower() in _TEST_STUDENT
        if id_ and (not is_test or any(row[i] for i in sis_ids)):
            lock = _LOCKS.get(row[column].upper(), "")
            people.append(Person(at, id_, name, sheet.cells(at, others), row[column], lock))
        elif name and not (id_ or points) and read_number(row[column]) is not None:
            points, head = row[column], [0, at]
            row[names[0]] = f"    {name}"  # As Canvas writes it.
    sent = [*names, *sheet.find(*_IDENTITY), column]
    return Layout("canvas", people, column, points, sent, tuple(head))
