"""Brightspace: the assignment's download, and the export and import of grades."""

import re

from ..sheet import Layout, Person, Sheet
from . import Items, Student, Submission, known_as

_ITEM = re.compile(
    r"(?s)(?P<id>\d+)-\d+ - ((?P<number>\d+) - )?(?P<name>.+?) - ((?P<also>\d+) - )?"
    r"(?P<time>((?! - ).)*\d{4}.*?)( ?- (?P<own>.+))?"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# "Mar 4, 2031 907 PM" or "4 March 2031 2107": the time has lost its colon.
_TIME = re.compile(
    rf"(?i)(?=\D*(?P<day>\d\d?)\b)(?=.*?\b(?P<month>{'|'.join(_MONTHS)}))"
    r".*? (?P<year>\d{4}),? (?P<hour>\d\d?)\D?(?P<minute>\d\d)(?!\d)\s*(?P<half>[ap](?=\.?m))?"
)
_COLUMN = re.compile(r"(?is)(.*) (Points Grade|Grade Symbol|Text Grade)\s*(?:<(\w+).*>)?")


def submissions(items: Items) -> dict[str, Submission]:
    return {
        item: Submission(
            [Student(match["id"], match["name"], number=match["number"] or match["also"] or "")],
            known_as(entries, match["own"] or ""),
            "brightspace",
            attempt=match["time"],
            order=_order(match["time"]),
        )
        for item, entries in items.items()
        if (match := _ITEM.fullmatch(item))
    }


def _order(time: str) -> tuple[int, ...]:
    if not (match := _TIME.match(time)):
        return ()
    year, day, hour, minute = map(int, match.group("year", "day", "hour", "minute"))
    if match["half"]:
        hour = hour % 12 + (12 if match["half"] in "pP" else 0)
    return year, _MONTHS.index(match["month"].lower()), day, hour, minute


def layout(sheet: Sheet) -> Layout | None:
    headings = {i: m for i, cell in enumerate(sheet.header) if (m := _COLUMN.fullmatch(cell))}
    keys = sheet.find("OrgDefinedId", "Username")
    if not (headings and keys):
        return None
    column = sheet.our_column({i: (match[1],) for i, match in headings.items()})
    _, form, kind = headings[column].groups("Numeric")
    if (form.lower(), kind.lower()) != ("points grade", "numeric"):
        raise sheet.not_points(column, kind)
    points = re.search(r"(?i)Max ?Points:\s*([\d.,]+)", sheet.header[column])
    names = sheet.find("Last Name", "First Name")
    ends = sheet.find("End-of-Line Indicator")
    people = []
    for at, row in enumerate(sheet.rows[1:], 1):
        cells = sheet.cells(at, keys + sheet.find("Email"))
        details = {heading: cell.removeprefix("#") for heading, cell in cells.items()}
        id_ = next(filter(None, (row[i].removeprefix("#") for i in keys)), "")
        if id_ and all(row[i] == "#" for i in ends):
            name = ", ".join(row[i] for i in names if row[i])
            people.append(Person(at, id_, name, details, row[column]))
    sent = [*keys, column, *ends]
    return Layout("brightspace", people, column, points[1] if points else "", sent, delimiter=",")
