"""marks.csv, the record of every human decision, and the files whose rows it takes in."""

import hashlib
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..course.settings import nearest
from ..errors import KitError
from ..intake.sheet import read_sheet
from ..outputs.tables import as_typed, to_csv
from .results import Result, number

FILE_NAME = "marks.csv"
TOTAL, DAYS_LATE, WRITTEN = "total", "days_late", "written_"
MAX_DAYS = 10_000
COLUMNS = ("student", "name", "question", "score", "comment", "answer")
BOOKKEEPING = ("work", "earlier_work", "version")
UNDECODED = "\N{REPLACEMENT CHARACTER}"


def digest(*parts: object) -> str:
    """The letter in front stops a spreadsheet from taking it for a number."""
    return "x" + hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]


def work_in(result: Result) -> dict[str, str]:
    """Return a digest of what a mark on each question would be a mark of."""
    work = {
        WRITTEN + one.question: digest(one.answer.split(), one.note)
        for one in result.written_answers
    }
    whole = digest(result.fingerprint, list(work.values()))
    work |= {one.name: digest(one.code or result.fingerprint) for one in result.questions}
    return {**work, TOTAL: whole, DAYS_LATE: whole} if work else {TOTAL: whole}


@dataclass(frozen=True)
class Mark:
    student: str
    question: str
    score: float | None = None
    comment: str = ""
    name: str = ""
    answer: str = ""
    # Digests of the work as it stands and, if it has changed since, as it was marked.
    work: str = ""
    earlier_work: str = ""

    @property
    def key(self) -> tuple[str, str]:
        return self.student, self.question

    @property
    def is_blank(self) -> bool:
        return self.score is None and not self.comment

    @property
    def version(self) -> str:
        """Written beside the mark, so that an edit shows."""
        return digest(*self.key, self.score, self.comment.split())

    def over(self, earlier: "Mark") -> "Mark":
        score = earlier.score if self.score is None else self.score
        return replace(self, score=score, comment=self.comment or earlier.comment)

    def __str__(self) -> str:
        score = "no score" if self.score is None else number(self.score)
        return f"{score} ({self.comment[:60]!r})" if self.comment else score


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


@dataclass
class Memory:
    """What the output folder's manifest keeps for marks.csv."""

    # Each source and version that has been taken in, by student and question.
    taken: dict[str, dict[str, list[tuple[str, str]]]] = field(default_factory=dict)
    # The version of every mark that the record has held.
    held: set[str] = field(default_factory=set)
    # `work_in` each student's submission when it was last graded.
    work: dict[str, dict[str, str]] = field(default_factory=dict)
    # Comments that saving in another encoding would spoil, by version.
    comments: dict[str, str] = field(default_factory=dict)


class Record:
    def __init__(self, maxima: Mapping[str, float], students: Iterable[str], memory: Memory):
        self._maxima, self.memory = {**maxima, DAYS_LATE: MAX_DAYS}, memory
        self._students = dict.fromkeys(students)
        self._marks: dict[str, dict[str, Mark]] = defaultdict(dict)
        self._places: dict[tuple[str, str], str] = {}
        self._loosely: dict[str, list[str]] = defaultdict(list)
        for student in {**self._students, **memory.work}:
            self._loosely[_loose(student)].append(student)
        # Sentences for whoever ran the command.
        self.notices: list[str] = []

    def read(self, out: Path | None, files: Sequence[Path]) -> None:
        own = out / FILE_NAME if out and (out / FILE_NAME).exists() else None
        kept = _rows(own, "", self._mark) if own else []
        _refuse_disagreement(kept, kept)
        for row in kept:
            self._keep(row, row.mark.over(self.of(*row.mark.key)))
        others = (path for path in files if path != own)
        given = [row for path in others for row in _rows(path, _source(path, out), self._mark)]
        if out and not own:
            self._start_afresh(out / FILE_NAME, given)
        new = [row for row in given if self._is_new(row)]
        # The page's rows say what they replace. Among other rows, nothing tells which is later.
        typed = [row for row in [*kept, *given] if row.is_edited and not row.from_page]
        _refuse_disagreement([row for row in new if not row.from_page], typed + new)
        for row in sorted(new, key=lambda row: row.sources[-1]):
            self._take(row)

    def _start_afresh(self, missing: Path, given: list[Row]) -> None:
        """Without its marks, the next upload would undo them. A copy of the record has them all."""
        if self.memory.held and not any(row.based_on and not row.from_page for row in given):
            raise KitError(
                f"{missing} held marks and is gone. Put it back, or give a copy with --marks. To "
                "drop the marks, save a file there with only the line student,question,score."
            )
        self.memory.taken, self.memory.held = {}, set()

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
        whole = self.memory.comments.get(row.get("version", ""), "")
        if comment.replace(UNDECODED, "?") == whole.encode("ascii", "replace").decode():
            return whole
        if UNDECODED in comment:
            raise KitError(f'{place}: the comment is not UTF-8. Save the file as "CSV UTF-8".')
        return comment

    def _keep(self, row: Row, mark: Mark) -> None:
        if row.is_edited:
            # Unless the row says otherwise, a person has judged the work that they were last shown.
            shown = self.memory.work.get(mark.student, {}).get(mark.question, "")
            own = mark.work if mark.question.startswith(WRITTEN) else ""
            mark = replace(mark, work=own or shown, earlier_work="")
        self._marks[mark.student][mark.question], self._places[mark.key] = mark, row.place
        self.memory.held.add(mark.version)
        if not mark.comment.isascii():
            self.memory.comments[mark.version] = mark.comment

    def of(self, student: str, question: str) -> Mark:
        return self._marks[student].get(question) or Mark(student, question)

    def taken(self, mark: Mark) -> list[tuple[str, str]]:
        return self.memory.taken.get(mark.student, {}).get(mark.question, [])

    def _is_new(self, row: Row) -> bool:
        """A row that was taken in before is passed over, so that it undoes no later edit."""
        mark, history = row.mark, self.taken(row.mark)
        if not row.is_edited:
            # It is from a copy of this record, or from another folder's.
            return mark.version not in self.memory.held
        versions = [was for source, was in history if source == row.sources[-1]]
        if versions or row.based_on or row.from_page:
            return mark.version not in (versions if row.from_page else versions[-1:])
        # A file that was renamed, moved or sent again with more rows repeats its old ones.
        now, is_repeat = self.of(*mark.key), any(was == mark.version for _, was in history)
        if is_repeat and mark.over(now).version != now.version:
            self.notices.append(
                f"{row.place}: {mark} was taken in before and then changed, so {now} stands. "
                f"To go back, edit {FILE_NAME}."
            )
        return not is_repeat

    def _take(self, row: Row) -> None:
        now, history = self.of(*row.mark.key), self.taken(row.mark)
        mark = row.mark if row.based_on else row.mark.over(now)
        if not now.is_blank and now.version != mark.version:
            seen = [row.based_on, *(was for source, was in history if source in row.sources)]
            if row.based_on and now.version not in seen:
                raise _disagreement(row, self._places[now.key], now)
            self.notices.append(f"{row.place}: {mark} replaces {now}.")
        self._keep(row, mark)
        taken = self.memory.taken.setdefault(mark.student, {})
        taken[mark.question] = [*history, (row.sources[-1], row.mark.version)]

    def marks_on(self, result: Result) -> dict[str, Mark]:
        """Return a student's marks by question, brought up to date with what they handed in."""
        marks, work = self._marks[result.student], work_in(result)
        answers = {WRITTEN + one.question: one.answer for one in result.written_answers}
        for question in work.keys() & {*answers, *marks}:
            mark = self.of(result.student, question)
            marked = "" if mark.is_blank else mark.earlier_work or mark.work
            marks[question] = replace(
                mark,
                name=result.name,
                answer=answers.get(question, ""),
                work=work[question],
                earlier_work="" if marked == work[question] else marked,
            )
        # Days late are given with the late file, and a missing file was shown to nobody.
        shown = {q: work[q] for q in work if q != DAYS_LATE and result.questions}
        self.memory.work.setdefault(result.student, {}).update(shown)
        return dict(sorted(marks.items()))

    def to_csv(self) -> bytes:
        """Students who are not in this run keep their rows, at the end."""
        marks = [
            self._marks[student][question]
            for student in {**self._students, **self._marks}
            for question in self._maxima
            if question in self._marks[student]
        ]
        header = [*COLUMNS, *BOOKKEEPING]
        return to_csv([header, *([getattr(mark, name) for name in header] for mark in marks)])


def _rows(path: Path, source: str, to_mark: Callable[[dict[str, str], str], Mark]) -> list[Row]:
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
            based_on = row.get("version", "")
            rows.append(Row(to_mark(row, place), place, based_on, edits or [source], bool(edits)))
    return rows


def _loose(student: str) -> str:
    """Spreadsheets drop an id's leading zeros, and may give it decimals."""
    return re.sub(
        r"^0+(?=\d)|(?<=\d)[.,]0+$", "", unicodedata.normalize("NFC", student).strip().casefold()
    )


def _source(path: Path, out: Path | None) -> str:
    """Name a file in a way that survives moving it together with the output folder."""
    return os.path.relpath(path, out) if out and out.anchor == path.anchor else str(path)


def _refuse_disagreement(rows: list[Row], others: list[Row]) -> None:
    by_key = defaultdict(list)
    for other in others:
        by_key[other.mark.key].append(other)
    for row in rows:
        for other in by_key[row.mark.key]:
            if row.mark.over(other.mark).version != other.mark.over(row.mark).version:
                raise _disagreement(row, other.place, other.mark)


def _disagreement(row: Row, place: str, other: Mark) -> KitError:
    return KitError(
        f"{row.place} gives {row.mark}, but {place} gives {other}. "
        "Make the two agree, or delete the wrong row."
    )
