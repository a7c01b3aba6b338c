"""Reads a file of marks as people and spreadsheets save it, and refuses a doubtful row."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..course.settings import nearest
from ..errors import KitError
from ..intake.sheet import read_sheet
from ..outputs.tables import as_typed
from .marks import Mark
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
        self, maxima: Mapping[str, float], students: Iterable[str], comments: Mapping[str, str]
    ) -> None:
        """`comments` has earlier marks' comments in full, by version."""
        self._maxima, self._comments = maxima, comments
        self._loosely: dict[str, list[str]] = defaultdict(list)
        for student in students:
            self._loosely[_loose(student)].append(student)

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
        student, question = row["student"], row["question"]
        alike = self._loosely[_loose(student)]
        if student not in alike and len(alike) != 1:
            raise KitError(f'{place}: no student has the id "{student}". grades.csv lists the ids.')
        question = {name.casefold(): name for name in self._maxima}.get(question.casefold(), "")
        if not question:
            suggestion = nearest(row["question"], self._maxima)
            raise KitError(f'{place}: there is no such question. Did you mean "{suggestion}"?')
        most, score = self._maxima[question], row["score"].replace(",", ".")
        if score and not (re.fullmatch(r"\d+\.?\d*|\.\d+", score) and float(score) <= most):
            allowed = f"a number from 0 to {number(most)}" if most else "blank: it has no points"
            raise KitError(f'{place}: the score "{row["score"]}" must be {allowed}.')
        return Mark(
            student if student in alike else alike[0],
            question,
            round(float(score), 5) if score else None,
            self._comment(row, place),
            *(row.get(name, "") for name in ("name", "answer", "work", "earlier_work")),
        )

    def _comment(self, row: dict[str, str], place: str) -> str:
        """Excel's plain "CSV" is not UTF-8, and turns the letters that it lacks into `?`."""
        comment = row.get("comment", "").replace("\r\n", "\n")
        whole = self._comments.get(row.get("version", ""), "")
        if comment.replace(UNDECODED, "?") == whole.encode("ascii", "replace").decode():
            return whole
        if UNDECODED in comment:
            raise KitError(f'{place}: the comment is not UTF-8. Save the file as "CSV UTF-8".')
        return comment


def _loose(student: str) -> str:
    """Spreadsheets drop an id's leading zeros, and may give it decimals."""
    return re.sub(
        r"^0+(?=\d)|(?<=\d)[.,]0+$", "", unicodedata.normalize("NFC", student).strip().casefold()
    )
