"""One module per platform: how it names students' files, and how it lays out its gradebook."""

from dataclasses import dataclass, field, replace
from datetime import timedelta

from ..entries import Entry

# The files of a download, by the file or folder at its top that they belong to.
Items = dict[str, list[Entry]]


@dataclass(frozen=True)
class Student:
    id: str
    name: str = ""
    # Their line in the gradebook, if they were found there.
    row: int | None = None
    # Their institution's number for them, where Brightspace's names carry it.
    number: str = ""


@dataclass
class Submission:
    students: list[Student]
    entries: list[Entry]
    platform: str = "files"
    late: bool = False
    # What Moodle called its folder, which is where feedback must go back.
    folder: str = ""
    # Reasons, found before grading, why a person should look.
    doubts: list[str] = field(default_factory=list)
    # For staff too, but no reason to look.
    notes: list[str] = field(default_factory=list)
    # How long after its due date it came, before any grace. None if that is not known.
    overdue: timedelta | None = None
    # The name under which Canvas takes feedback. It ends as the student's own file does.
    reply_to: str = ""
    # Tells one attempt from another, where a download can hold several.
    attempt: str = ""
    # Greater for a later attempt. Empty if the names do not say.
    order: tuple[int, ...] = ()


def known_as(entries: list[Entry], own_name: str) -> list[Entry]:
    """Give a file back the name that a platform prefixed. Files in a folder never lost theirs."""
    return [entry if entry.parts[1:] else replace(entry, own_name=own_name) for entry in entries]
