"""Reads a Canvas gradebook or a Moodle worksheet, and writes it back with one column filled in."""

import csv
import io
import re
import statistics
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..course.settings import nearest
from ..errors import KitError
from ..wire import MB
from .entries import to_text

MAX_MB = 100
_NUMBER = re.compile(r"\d[\d.,\s']*")
_CANVAS_ASSIGNMENT = re.compile(r"(?s)(.*)\((\d+)\)")
_CANVAS_NAMES = {"student", "lastname", "firstname"}
_MOODLE_IDENTIFIER = re.compile(r"\D+(\d+)")
_ANY_ASSIGNMENT = {
    "lab",
    "homework",
    "hw",
    "assignment",
    "project",
    "notebook",
    "week",
    "problem",
    "set",
}


@dataclass(frozen=True)
class Person:
    row: int
    id: str
    name: str
    # Their other cells, such as a login, an email address or a group, by heading.
    details: Mapping[str, str]
    # Why their grade must be left as it is.
    locked: str = ""


@dataclass(frozen=True)
class Gradebook:
    platform: str
    rows: list[list[str]]
    people: list[Person]
    column: int
    points: float
    decimal_mark: str
    delimiter: str
    line_end: str
    encoding: str

    def filled_in(self, shares: Mapping[int, float]) -> bytes:
        """Return the file with each row in `shares` given that share of the column's points."""
        rows = [list(row) for row in self.rows]
        for person in self.people:
            if person.row in shares and not person.locked:
                grade = f"{shares[person.row] * self.points:.2f}"
                rows[person.row][self.column] = grade.replace(".", self.decimal_mark)
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter, lineterminator=self.line_end).writerows(rows)
        return text.getvalue().encode(self.encoding)


def read_gradebook(path: Path, title: str, column: str | None) -> Gradebook:
    try:
        return _read(path, title, column)
    except KitError as error:
        raise KitError(f"{path}: {error}") from None


def _read(path: Path, title: str, wanted: str | None) -> Gradebook:
    if path.stat().st_size > MAX_MB * MB:
        raise KitError(f"it is larger than the limit of {MAX_MB} MB.")
    data = path.read_bytes()
    if data.startswith((b"PK", b"\xd0\xcf")):
        raise KitError("it is a spreadsheet workbook. Save it as CSV, or export it again.")
    text = to_text(data)
    delimiter, rows = max(((d, _table(text, d)) for d in ",;\t"), key=lambda pair: len(pair[1][0]))
    header = [" ".join(cell.split()) for cell in rows[0]]
    cells = [[cell.strip() for cell in row] for row in rows]
    canvas = _CANVAS_NAMES & {h.lower() for h in header} and _find(header, "id") is not None
    read = _canvas if canvas else _moodle
    column, points, people = read(header, cells, title, wanted)
    if not _NUMBER.fullmatch(points) or not _number(points):
        raise KitError(
            f'the points possible for "{header[column]}" are missing, zero or a scale. Give the '
            "assignment a number of points, and export the file again."
        )
    decimals = (
        re.search(r"\d([.,])\d\d?$", cell) for cell in (points, *(r[column] for r in cells[1:]))
    )
    mark = next((match[1] for match in decimals if match), "," if delimiter == ";" else ".")
    # The platforms read UTF-8, and Excel recognises it only by its byte-order mark.
    encoding = "utf-8" if text.encode() == data else "utf-8-sig"
    line_end = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
    platform = "canvas" if canvas else "moodle"
    return Gradebook(
        platform, rows, people, column, _number(points), mark, delimiter, line_end, encoding
    )


def _table(text: str, delimiter: str) -> list[list[str]]:
    """Return the rows from the header down, each at least as wide as the header."""
    try:
        rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
    except csv.Error:
        rows = []
    start = next((i for i, row in enumerate(rows[:20]) if sum(map(bool, row)) >= 3), None)
    if start is None or (start and len(rows[start]) < 4):
        return [[]]
    return [row + [""] * (len(rows[start]) - len(row)) for row in rows[start:] if row]


def _number(cell: str) -> float:
    """Read a number as Canvas does: the last point or comma is the decimal mark."""
    whole, fraction = re.fullmatch(r"(.*?)(?:[.,](\d*))?", cell).groups("")  # type: ignore[union-attr]
    return float(re.sub(r"\D", "", whole) + "." + fraction)


def _find(header: list[str], name: str) -> int | None:
    return next((i for i, cell in enumerate(header) if cell.casefold() == name.casefold()), None)


def _named_column(header: list[str], candidates: list[int], wanted: str) -> int:
    """Find a column by its whole heading, or by the title or id within a Canvas heading."""
    found = []
    for i in candidates:
        match = _CANVAS_ASSIGNMENT.fullmatch(header[i])
        names = [header[i], *(match.groups() if match else ())]
        found += [i] * (wanted.strip().casefold() in [name.strip().casefold() for name in names])
    if not found:
        suggestion = nearest(wanted, [header[i] for i in candidates])
        raise KitError(f'it has no assignment column "{wanted}". Did you mean "{suggestion}"?')
    if len(found) > 1:
        raise _ambiguous(header, found)
    return found[0]


def _ambiguous(header: list[str], candidates: list[int]) -> KitError:
    choices = "".join(f'\n  --column "{header[i]}"' for i in candidates)
    return KitError(f"it is not clear which column to fill in. Add one of:{choices}")


def _our_assignment(
    header: list[str], assignments: list[int], title: str, students: list[list[str]]
) -> int:
    if not assignments:
        raise KitError("it has no assignment column. Publish the assignment, and export it again.")
    words = {i: set(re.findall(r"[^\W\d_]+", header[i].lower())) for i in assignments}
    ours = set(re.findall(r"[^\W\d_]+", title.lower())) - _ANY_ASSIGNMENT
    related = [i for i in assignments if words[i] & ours]
    column, *rivals = related or assignments
    # "Regression lab" can only be ours. "Logistic regression" or "Quiz 1" may be someone else's.
    fits = words[column] <= ours | _ANY_ASSIGNMENT
    nothing_to_lose = len(assignments) == 1 and not any(_NUMBER.match(r[column]) for r in students)
    if rivals or not (fits or nothing_to_lose):
        raise _ambiguous(header, assignments)
    return column


def _canvas(
    header: list[str], rows: list[list[str]], title: str, wanted: str | None
) -> tuple[int, str, list[Person]]:
    assignments = [i for i, cell in enumerate(header) if _CANVAS_ASSIGNMENT.fullmatch(cell)]
    id_at = _find(header, "id") or 0
    if wanted:
        column = _named_column(header, assignments or list(range(len(header))), wanted)
    else:
        column = _our_assignment(
            header, assignments, title, [row for row in rows[1:] if row[id_at]]
        )
    names_at = [i for i, cell in enumerate(header) if cell.lower() in _CANVAS_NAMES]
    others = sorted(set(range(len(header))) - {id_at, column, *names_at, *assignments})
    points, people = "", []
    for number, row in enumerate(rows[1:], 1):
        id_ = re.sub(r"[.,]0+$", "", row[id_at])
        if id_:
            name = ", ".join(row[i] for i in names_at if row[i])
            name = re.sub(r'^="(.*)"$', r"\1", name)
            details = {header[i]: row[i] for i in others}
            locked = {"EX": "excused", "EXCUSED": "excused", "N/A": "not assigned"}
            people.append(Person(number, id_, name, details, locked.get(row[column].upper(), "")))
        elif not points and row[names_at[0]] and _NUMBER.fullmatch(row[column]):
            points = row[column]
    return column, points, people


def _moodle(
    header: list[str], rows: list[list[str]], title: str, wanted: str | None
) -> tuple[int, str, list[Person]]:
    """Headings are translated, so columns are known by their place and content where need be."""
    id_at = _find(header, "identifier") or 0
    ids = {
        number: match[1]
        for number, row in enumerate(rows[1:], 1)
        if (match := _MOODLE_IDENTIFIER.fullmatch(row[id_at]))
    }
    if not ids:
        raise KitError(
            "it is neither a Canvas gradebook (which starts with Student and ID) nor a Moodle "
            "grading worksheet (whose rows start with an identifier such as Participant 30871)."
        )
    column = (
        _named_column(header, list(range(len(header))), wanted)
        if wanted
        else _find(header, "grade")
    )
    if column is None:
        # The grade stands just before the maximum, which is the same number in every row.
        before = [
            i - 1
            for i in range(id_at + 2, len(header))
            if len({rows[n][i] for n in ids}) == 1
            and _NUMBER.fullmatch(rows[min(ids)][i])
            and all(_is_grade(rows[n][i - 1]) for n in ids)
        ]
        if len(before) != 1:
            raise _ambiguous(header, before or list(range(1, len(header))))
        (column,) = before
    maximum = _find(header, "maximum grade") or column + 1
    name_at = _find(header, "full name") or id_at + 1
    # Anonymous marking drops the names, and the status moves up to take their place.
    named = _find(header, "full name") or any("@" in cell for n in ids for cell in rows[n][:column])
    changeable = _find(header, "grade can be changed")
    people = [
        Person(
            number,
            id_,
            rows[number][name_at] if named else "",
            {
                header[i]: rows[number][i]
                for i in range(column)
                if i not in (id_at, name_at) or not named
            },
            "locked" if changeable and rows[number][changeable].lower() == "no" else "",
        )
        for number, id_ in ids.items()
    ]
    return column, statistics.mode([*rows[number], ""][maximum] for number in ids), people


def _is_grade(cell: str) -> bool:
    return not cell or bool(_NUMBER.fullmatch(cell))
