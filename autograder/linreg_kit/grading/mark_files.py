"""Reads a file of marks as people and spreadsheets save it, and refuses a doubtful row."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..course.settings import nearest
from ..errors import KitError
from ..intake.sheet import read_sheet
from ..outputs.tables import as_typed
from .marks import DAYS_LATE, Mark
from .results import number

SHOWN_ROWS = 50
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
        self,
        maxima: Mapping[str, float],
        students: Collection[str],
        aliases: Iterable[tuple[str, str]],
        comments: Mapping[str, str],
    ) -> None:
        """`comments` has earlier marks' comments in full, by version."""
        self._maxima, self._students, self._comments = maxima, students, comments
        self._by_id, self._by_alias = _loosely(zip(students, students)), _loosely(aliases)

    def rows(self, path: Path, source: str) -> list[Row]:
        """Return the rows that say something."""
        try:
            header, *table = read_sheet(path, errors="replace").rows
        except KitError as error:
            raise KitError(f"{path}: {error}") from None
        header = [cell.lower().replace("comments", "comment").replace(" ", "_") for cell in header]
        if any(header.count(column) != 1 for column in ("student", "question", "score")):
            raise KitError(f"{path} must have one column each named student, question and score.")
        rows, faults = [], []
        for line, cells in enumerate(table, 2):
            row = {name: as_typed(cell) for name, cell in zip(header, cells)}
            place = f"{path}, row {line} ({row['student']}, {row['question']})"
            edits = row.get("edits", "").split()
            if row.get("") or any(cells[len(header) :]):
                faults.append(f"{place} has a cell with no heading. Does a comma need quotes?")
            elif row["score"] or row.get("comment") or edits:
                try:
                    mark, based_on = self._mark(row), row.get("version", "")
                    rows.append(Row(mark, place, based_on, edits or [source], bool(edits)))
                except KitError as fault:
                    faults.append(f"{place}: {fault}")
        if faults:
            raise KitError("\n  ".join(faults[:SHOWN_ROWS]))
        return rows

    def _mark(self, row: dict[str, str]) -> Mark:
        student, question = self._student(row["student"]), self._question(row)
        score, most = _amount(row["score"]), self._maxima[question]
        # A score is out of the points in its row, unless it cannot be.
        out_of = _amount(row.get("out_of", "")) or 0
        out_of = out_of if most and out_of >= (score or 0) else most
        if row["score"] and (score is None or score > out_of):
            allowed = f"a number from 0 to {number(most)}" if most else "blank: it has no points"
            raise KitError(f'the score "{row["score"]}" must be {allowed}.')
        rest: Any = {name: row.get(name, "") for name in ("name", "answer", "work", "earlier_work")}
        mark = Mark(student, question, score, self._comment(row), **rest)
        return replace(mark, out_of=out_of) if score and question != DAYS_LATE else mark

    def _student(self, given: str) -> str:
        if given in self._students:
            return given
        if len(alike := self._by_id[_loose(given)] or self._by_alias[_loose(given)]) == 1:
            return min(alike)
        advice = "grades.csv lists the ids."
        if re.fullmatch(r"\d[.,]\d+E\+\d+", given):
            advice = "A spreadsheet has shortened it. Open the file with that column as text."
        raise KitError(f'no student has the id "{given}". {advice}')

    def _question(self, row: dict[str, str]) -> str:
        if name := {n.casefold(): n for n in self._maxima}.get(row["question"].casefold()):
            return name
        advice = f'Did you mean "{nearest(row["question"], self._maxima)}"?'
        if row.get("version"):
            advice = "Give the rows of a renumbered one its new name, and delete a dropped one's."
        raise KitError(f"there is no such question. {advice}")

    def _comment(self, row: dict[str, str]) -> str:
        """Excel's plain "CSV" is not UTF-8, and turns the letters that it lacks into `?`."""
        comment = row.get("comment", "").replace("\r\n", "\n")
        whole = self._comments.get(row.get("version", ""), "")
        if comment.replace(UNDECODED, "?") == whole.encode("ascii", "replace").decode():
            return whole
        if UNDECODED in comment:
            raise KitError('the comment is not UTF-8. Save the file as "CSV UTF-8".')
        return comment


def _amount(cell: str) -> float | None:
    text = cell.replace(",", ".")
    return round(float(text), 5) if re.fullmatch(r"\d+\.?\d*|\.\d+", text) else None


def _loosely(pairs: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    students = defaultdict(set)
    for known_as, student in pairs:
        students[_loose(known_as)].add(student)
    return students


def _loose(student: str) -> str:
    """Spreadsheets drop an id's leading zeros, and may give it decimals."""
    return re.sub(
        r"^0+(?=\d)|(?<=\d)[.,]0+$", "", unicodedata.normalize("NFC", student).strip().casefold()
    )
