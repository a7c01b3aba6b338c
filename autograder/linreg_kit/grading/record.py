"""marks.csv, the record of every human decision, and the rules by which it takes in rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..course.trees import relative_name
from ..errors import KitError
from ..outputs.tables import to_csv
from .mark_files import SHOWN_ROWS, Row, RowReader
from .marks import DAYS_LATE, FILE_NAME, Mark, work_in
from .results import WRITTEN, Result, first_few

MAX_DAYS = 10_000
COLUMNS = ("student", "name", "question", "score", "comment", "answer")
BOOKKEEPING = ("out_of", "work", "earlier_work", "version")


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
        # Sentences for whoever ran the command.
        self.notices: list[str] = []

    def read(
        self, out: Path | None, files: Sequence[Path], aliases: Iterable[tuple[str, str]]
    ) -> None:
        """`aliases` pairs other ids, such as the gradebook's, with this run's."""
        students = {*self._students, *self.memory.work}
        read = RowReader(self._maxima, students, aliases, self.memory.comments).rows
        own = out / FILE_NAME if out and (out / FILE_NAME).exists() else None
        kept = read(own, "") if own else []
        _refuse(_disagreements(kept, kept))
        for row in kept:
            self._keep(row, row.mark.over(self.of(*row.mark.key)))
        others = (path for path in files if path != own)
        given = [row for path in others for row in read(path, relative_name(path, out))]
        if out and not own:
            self._start_afresh(out / FILE_NAME, given)
        new = [row for row in given if self._is_new(row)]
        # The page's rows say what they replace. Among other rows, nothing tells which is later.
        typed = [row for row in [*kept, *given] if row.is_edited and not row.from_page]
        _refuse(_disagreements([row for row in new if not row.from_page], typed + new))
        _refuse([self._take(row) for row in sorted(new, key=lambda row: row.sources[-1])])
        marked = [student for student, marks in self._marks.items() if marks]
        if absent := [student for student in marked if student not in self._students]:
            shown = first_few(absent, 5)
            self.notices.append(f"{FILE_NAME} keeps marks for ids that this run lacks: {shown}")

    def _start_afresh(self, missing: Path, given: list[Row]) -> None:
        """Without its marks, the next upload would undo them. A copy of the record has them all."""
        if self.memory.held and not any(row.based_on and not row.from_page for row in given):
            raise KitError(
                f"{missing} held marks and is gone. Put it back, or give a copy with --marks. To "
                "drop the marks, save a file there with only the line student,question,score."
            )
        self.memory.taken, self.memory.held = {}, set()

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

    def _take(self, row: Row) -> str | None:
        """Take the row in, or return the disagreement that prevents it."""
        now, history = self.of(*row.mark.key), self.taken(row.mark)
        mark = row.mark if row.based_on else row.mark.over(now)
        if not now.is_blank and now.version != mark.version:
            seen = [row.based_on, *(was for source, was in history if source in row.sources)]
            if row.based_on and now.version not in seen:
                return _disagreement(row, self._places[now.key], now)
            self.notices.append(f"{row.place}: {mark} replaces {now}.")
        self._keep(row, mark)
        taken = self.memory.taken.setdefault(mark.student, {})
        taken[mark.question] = [*history, (row.sources[-1], row.mark.version)]
        return None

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
            self._with_points(self._marks[student][question])
            for student in {**self._students, **self._marks}
            for question in self._maxima
            if question in self._marks[student]
        ]
        header = [*COLUMNS, *BOOKKEEPING]
        return to_csv([header, *([getattr(mark, name) for name in header] for mark in marks)])

    def _with_points(self, mark: Mark) -> Mark:
        """An empty row shows its points too, for the score that will be typed into it."""
        points = None if mark.question == DAYS_LATE else self._maxima[mark.question]
        return replace(mark, out_of=mark.out_of or points or None)


def _disagreements(rows: list[Row], others: list[Row]) -> Iterator[str]:
    """Yield one for each student and question at most."""
    by_key = defaultdict(list)
    for other in others:
        by_key[other.mark.key].append(other)
    for row in rows:
        for other in by_key[row.mark.key]:
            if row.mark.over(other.mark).version != other.mark.over(row.mark).version:
                yield _disagreement(row, other.place, other.mark)
                del by_key[row.mark.key]
                break


def _disagreement(row: Row, place: str, other: Mark) -> str:
    return f"{row.place} gives {row.mark}, but {place} gives {other}."


def _refuse(disagreements: Iterable[str | None]) -> None:
    if found := list(filter(None, disagreements)):
        count = f"{len(found)} pairs of rows disagree" if found[1:] else "Two rows disagree"
        opening = f"{count}. Make them agree, or delete the wrong row."
        raise KitError("\n  ".join([opening, *found[:SHOWN_ROWS]]))
