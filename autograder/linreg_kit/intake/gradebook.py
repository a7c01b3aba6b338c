"""Reads any platform's gradebook, and writes the upload that changes only the grades given."""

import csv
import io
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import KitError
from .platforms import blackboard, brightspace, canvas, moodle
from .sheet import Layout, Person, Sheet, read_number, read_sheet

# Moodle's is known by its content alone, so it comes last.
_READERS = (canvas.layout, blackboard.layout, brightspace.layout, moodle.layout)


@dataclass(frozen=True)
class Gradebook:
    platform: str
    people: list[Person]
    heading: str
    points: float
    _sheet: Sheet
    _layout: Layout

    def scaled(self, share: float) -> float:
        return round(share * self.points, 2)

    def upload(self, shares: Mapping[int, float]) -> bytes:
        """Return the file that gives each row in `shares` that share of the column's points."""
        sheet, layout = self._sheet, self._layout
        delimiter = layout.delimiter or sheet.delimiter.replace("\t", ",")
        seen = (layout.points, *(person.grade_text for person in self.people))
        marks = (match[1] for cell in seen if (match := re.search(r"\d([.,])\d+$", cell)))
        mark = next(marks, "," if delimiter == ";" else ".")
        rows = [sheet.rows[row] for row in layout.head]
        for person in self.people:
            if person.row in shares and not person.locked:
                score = f"{self.scaled(shares[person.row]):.2f}"
                rows.append([" ".join(cell.split()) for cell in sheet.rows[person.row]])
                rows[-1][layout.column] = score.replace(".", mark)
        text = io.StringIO()
        quoting = csv.QUOTE_ALL if layout.quote_all else csv.QUOTE_MINIMAL
        writer = csv.writer(text, delimiter=delimiter, quoting=quoting)  # type: ignore[arg-type]
        writer.writerows([row[i] for i in layout.sent] for row in rows)
        return text.getvalue().encode("utf-8-sig" if sheet.has_byte_order_mark else "utf-8")


def read_gradebook(path: Path, title: str, column: str | None) -> Gradebook:
    try:
        sheet = replace(read_sheet(path), title=title, wanted=column)
        layout = _recognised(sheet)
        heading = sheet.header[layout.column]
        points = _points(heading, layout.points)
    except KitError as error:
        raise KitError(f"{path}: {error}") from None
    return Gradebook(layout.platform, layout.people, heading, points, sheet, layout)


def _recognised(sheet: Sheet) -> Layout:
    layout = next(filter(None, (read(sheet) for read in _READERS)), None)
    if not layout:
        raise KitError(
            "it is not a gradebook from Canvas (with Student and ID columns), Blackboard (a "
            "heading that ends in | and a number), Brightspace (OrgDefinedId or Username, "
            "and Points Grade) or Moodle (rows that start like Participant 30871)."
        )
    for id_, rows in Counter(person.id for person in layout.people).items():
        if rows > 1:
            raise KitError(f"{rows} rows have the id {id_}. Export the file again.")
    return layout


def _points(heading: str, cell: str) -> float:
    points = read_number(cell)
    if not points or points < 0:
        raise KitError(
            f'the points possible for "{heading}" are missing, zero or a scale. Give the '
            "assignment a number of points, and export the file again."
        )
    if re.fullmatch(r"[1-9][.,]\d{3}", cell):
        raise KitError(
            f'the points possible for "{heading}" are {cell}, which can be read in two ways. '
            "Export the file again and use it unopened."
        )
    return points
