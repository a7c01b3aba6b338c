"""A gradebook as a table of text, and the choice of the column that is ours."""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path
from typing import Literal

from ..course.settings import nearest
from ..errors import KitError
from ..wire import MB

MAX_MB = 100
Lock = Literal["", "excused", "not assigned", "locked"]
_ANY_ASSIGNMENT = re.compile("lab|homework|hw|assignment|project|notebook|week|problem|set")
_ALL_OR_NOTHING = re.compile(r"(?i)(in)?complete|pass|fail")


@dataclass(frozen=True)
class Person:
    row: int
    id: str
    name: str
    # Their other cells, such as a login, an email address or a group, by heading.
    details: Mapping[str, str]
    # The grade that they already have, which may be a letter. Empty if they have none.
    grade_text: str
    # Why their grade must be left as it is.
    locked: Lock = ""

    @property
    def grade(self) -> float | None:
        return read_number(self.grade_text)


@dataclass(frozen=True)
class Layout:
    """Where a platform's gradebook keeps what we need."""

    platform: str
    people: list[Person]
    column: int
    points: str
    # The columns of an upload, ours among them, and the rows that come before its students.
    sent: list[int]
    head: tuple[int, ...] = (0,)
    # Empty where the platform takes a comma or a semicolon.
    delimiter: str = ""
    quote_all: bool = False


@dataclass(frozen=True)
class Sheet:
    # The header comes first. Cells are stripped, and no row is shorter than the header.
    rows: list[list[str]]
    delimiter: str
    has_byte_order_mark: bool
    # The course's title, and the column that the instructor named, if any.
    title: str = ""
    wanted: str | None = None

    @property
    def header(self) -> list[str]:
        return self.rows[0]

    def find(self, *headings: str) -> list[int]:
        """Return the places of those `headings` that are present, in the order given."""
        present = list(map(_plain, self.header))
        return [present.index(one) for one in map(_plain, headings) if one in present]

    def cells(self, row: int, columns: Iterable[int]) -> dict[str, str]:
        return {self.header[i]: self.rows[row][i] for i in columns}

    def our_column(self, assignments: Mapping[int, tuple[str, ...]]) -> int:
        """Choose among `assignments`, each given with its title and then any other names."""
        if not assignments:
            raise KitError("it has no assignment column. Publish the assignment and export again.")
        found = self._named(assignments, self.wanted) if self.wanted else self._sure(assignments)
        if len(found) != 1:
            raise self.unclear(found or assignments)
        if any(_ALL_OR_NOTHING.fullmatch(row[found[0]]) for row in self.rows[1:]):
            raise self.not_points(found[0], "Complete/Incomplete")
        return found[0]

    def _named(self, assignments: Mapping[int, tuple[str, ...]], wanted: str) -> list[int]:
        names = {i: map(_plain, (self.header[i], *more)) for i, more in assignments.items()}
        found = [i for i in names if _plain(wanted) in names[i]]
        if not found:
            suggestion = nearest(wanted, [self.header[i] for i in assignments])
            raise KitError(f'it has no assignment column "{wanted}". Did you mean "{suggestion}"?')
        return found

    def _sure(self, assignments: Mapping[int, tuple[str, ...]]) -> list[int]:
        """A column that has a word of the course's title, no foreign word and no rival is ours."""
        ours = _telling_words(self.title)
        words = {i: _telling_words(names[0]) for i, names in assignments.items()}
        related = [i for i in words if words[i] & ours]
        return related if len(related) == 1 and words[related[0]] <= ours else []

    def unclear(self, columns: Iterable[int]) -> KitError:
        choices = "".join(f'\n  --column "{self.header[i]}"' for i in columns)
        return KitError(f"it is not clear which column to fill in. Add one of:{choices}")

    def not_points(self, column: int, kind: str) -> KitError:
        return KitError(
            f'"{self.header[column]}" is graded as {kind}, so it cannot take a score. Set the '
            "assignment to show points, and export the file again."
        )


def _plain(heading: str) -> str:
    return re.sub(r"(?<!\d)[\s_-]+", "", heading.strip().casefold())


def _telling_words(title: str) -> set[str]:
    words = re.findall(r"[^\W\d_]+", title.casefold())
    return {word for word in words if not _ANY_ASSIGNMENT.fullmatch(word)}


def read_number(cell: str) -> float | None:
    """Read a number as Canvas does: the last point or comma is the decimal mark."""
    match = re.fullmatch(r"(?=-?[.,]?\d)(-?[\d.,\s']*?)(?:[.,](\d*))?", cell)
    return match and float(re.sub(r"[^\d-]", "", match[1]) + f".{match[2] or 0}")


def read_sheet(path: Path, errors: str = "strict") -> Sheet:
    """Read a CSV file as spreadsheets save it. The caller adds the path to a KitError."""
    if path.stat().st_size > MAX_MB * MB:
        raise KitError(f"it is larger than the limit of {MAX_MB} MB.")
    data = path.read_bytes()
    if data.startswith((b"PK", b"\xd0\xcf")):
        raise KitError('it is a spreadsheet workbook. Save it as "CSV UTF-8", or export it again.')
    try:
        text = data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        line = len(data[: error.start + 1].splitlines())
        raise KitError(
            f"line {line} is not UTF-8, so its accented letters could only be guessed. Save the "
            'file as "CSV UTF-8", or export it again and use it unopened.'
        ) from None
    tables = {delimiter: _table(text, delimiter) for delimiter in ",;\t"}
    # The true separator is the one that puts the most cells under headings.
    delimiter = max(tables, key=lambda d: sum(len(row[: len(tables[d][0])]) for row in tables[d]))
    header, *body = tables[delimiter]
    rows = [row + [""] * (len(header) - len(row)) for row in (header, *body)]
    return Sheet(rows, delimiter, data.startswith(codecs.BOM_UTF8))


def _table(text: str, delimiter: str) -> list[list[str]]:
    try:
        lines = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        rows = [[cell.strip() for cell in row] for row in lines if any(row)]
    except csv.Error:
        rows = []
    # People type a title above the header.
    return list(dropwhile(lambda row: sum(map(bool, row)) < 3, rows)) or [[]]
