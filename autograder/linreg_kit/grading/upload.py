"""Decides which totals go back to the gradebook, so that an upload undoes nothing."""

from dataclasses import replace

from ..intake.gradebook import Gradebook
from .final import for_review
from .results import Result

# Where a folder of format 1 kept what it wrote, since it did not record the column.
ANY_COLUMN = ""


class Upload:
    def __init__(
        self,
        book: Gradebook,
        possible: float,
        written: dict[str, dict[str, list[float]]],
        replace_grades: bool,
    ) -> None:
        """`written` has the shares that this folder has uploaded, by column and student."""
        self.book, self._possible, self._replace_grades = book, possible, replace_grades
        self._written = written.setdefault(book.heading, written.pop(ANY_COLUMN, {}))
        self._people = {person.row: person for person in book.people}
        self._shares: dict[int, float] = {}

    def offer(self, result: Result, row: int) -> Result:
        """Put the total in the upload, or return the result with the reason why it is not."""
        person = self._people[row]
        if person.locked:
            note = f"The gradebook says {person.locked}, so upload.csv leaves it alone."
            excused = result.status == "missing" and person.locked != "locked"
            status = "excused" if excused else result.status
            return replace(result, status=status, staff_notes=[*result.staff_notes, note])
        if result.total is None or result.provisional:
            return result
        share, earlier = result.total / self._possible, self._written.get(result.student, [])
        # Only the share that the gradebook shows, and the latest, are kept. Any other of ours that
        # turns up there later may have been typed by a person.
        shown = [one for one in earlier if self.book.scaled(one) == person.grade]
        if not person.grade_text or shown or self._replace_grades:
            self._written[result.student] = list(dict.fromkeys([*shown, share]))
        elif person.grade != self.book.scaled(share):
            return for_review(
                result,
                f"The gradebook has {person.grade_text}, which this folder did not write, so "
                f"upload.csv leaves it. --replace-grades makes it {self.book.scaled(share):g}.",
            )
        self._shares[row] = max(share, self._shares.get(row, 0))
        return result

    def to_csv(self) -> bytes:
        return self.book.upload(self._shares)
