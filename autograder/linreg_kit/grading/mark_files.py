"""Reads a file of marks as people and spreadsheets save it, and refuses a doubtful row."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..course.settings import nearest
from ..errors import KitError
from ..intake.sheet import read_sheet
from ..outputs.tables import as_typed
from .marks import DAYS_LATE, Mark
from .results import number

UNDECODED = "\N{REPLACEMENT CHARACTER}"


@dataclass(frozen=True)
class Row:
    mark: Mark
    place: str
    # The version of marks.csv's row from which the marker started, if the file says.
    based_on: str
    # Where it came from: the file or, from the marking page, each saved edit, the latest last.
    sources: list[str]
    from_page: bool

    @property
    def is_edited(self) -> bool:
        return self.from_page or self.mark.version != self.based_on


class RowReader:
    def __init__(
        self, maxima: Mapping[str, float], students: Mapping[str, str], comments: Mapping[str, str]
    ) -> None:
        """`students` has each id that a row may give, and the id in use that it stands for.

        `comments` has earlier marks' comments in full, by version.
        """
        self._maxima, self._students, self._comments = maxima, students, comments
        self._loosely: dict[str, set[str]] = defaultdict(set)
        for known_as, student in students.items():
            self._loosely[_loose(known_as)].add(student)

    def rows(self, path: Path, source: str) -> list[Row]:
        """Return the rows that say something."""
        try:
            header, *table = read_sheet(path, errors="replace").rows
        except KitError as error:
            raise KitError(f"{path}: {error}") from None
        header = [cell.casefold().replace("comments", "comment") for cell in header]
        if any(header.count(column) != 1 for column in ("student", "question", "score")):
            raise KitError(f"{path} must have one column each named student, question and score.")
        rows = []
        for line, cells in enumerate(table, 2):
            row = {name: as_typed(cell) for name, cell in zip(header, cells)}
            place = f"{path}, row {line} ({row['student']}, {row['question']})"
            if row.get("") or any(cells[len(header) :]):
                raise KitError(f"{place} has a cell with no heading. Does a comma need quotes?")
            edits = row.get("edits", "").split()
            if row["score"] or row.get("comment") or edits:
                mark, based_on = self._mark(row, place), row.get("version", "")
                rows.append(Row(mark, place, based_on, edits or [source], bool(edits)))
        return rows

    def _mark(self, row: dict[str, str], place: str) -> Mark:
        student, question = self._student(row["student"], place), self._question(row, place)
        score, comment = _amount(row["score"]), self._comment(row, place)
        rest: Any = {name: row.get(name, "") for name in ("name", "answer", "work", "earlier_work")}
        mark = Mark(student, question, score, comment, **rest)
        most = self._maxima[question]
        # A score that was typed since the last run is out of today's points.
        if most and (row.get("edits") or row.get("version") == mark.version):
            most = _amount(row.get("out_of", "")) or most
        if row["score"] and (score is None or score > most):
            allowed = f"a number from 0 to {number(most)}" if most else "blank: it has no points"
            raise KitError(f'{place}: the score "{row["score"]}" must be {allowed}.')
        return replace(mark, out_of=most) if score and question != DAYS_LATE else mark

    def _student(self, given: str, place: str) -> str:
        alike = {self._students[given]} if given in self._students else self._loosely[_loose(given)]
        if len(alike) != 1:
            raise KitError(f'{place}: no student has the id "{given}". grades.csv lists the ids.')
        return min(alike)

    def _question(self, row: dict[str, str], place: str) -> str:
        if name := {n.casefold(): n for n in self._maxima}.get(row["question"].casefold()):
            return name
        advice = f'Did you mean "{nearest(row["question"], self._maxima)}"?'
        if row.get("version"):
            advice = "If you took it out of the course, delete its rows."
        raise KitError(f"{place}: there is no such question. {advice}")

    def _comment(self, row: dict[str, str], place: str) -> str:
        """Excel's plain "CSV" is not UTF-8, and turns the letters that it lacks into `?`."""
        comment = row.get("comment", "").replace("\r\n", "\n")
        whole = self._comments.get(row.get("version", ""), "")
        if comment.replace(UNDECODED, "?") == whole.encode("ascii", "replace").decode():
            return whole
        if UNDECODED in comment:
            raise KitError(f'{place}: the comment is not UTF-8. Save the file as "CSV UTF-8".')
        return comment


def _amount(cell: str) -> float | None:
    text = cell.replace(",", ".")
    return round(float(text), 5) if re.fullmatch(r"\d+\.?\d*|\.\d+", text) else None


def _loose(student: str) -> str:
    """Spreadsheets drop an id's leading zeros, and may give it decimals."""
    return re.sub(
        r"^0+(?=\d)|(?<=\d)[.,]0+$", "", unicodedata.normalize("NFC", student).strip().casefold()
    )
