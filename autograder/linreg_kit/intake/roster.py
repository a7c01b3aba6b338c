"""Matches submissions with the people in a gradebook, and gives every row an id of its own."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import replace

from .downloads import fold_in_loose_files, latest_attempts
from .gradebook import Gradebook
from .platforms import Student, Submission, moodle
from .sheet import Person

_GROUP = re.compile(r"(?i)gr(ou|u|oe)p|team|[ée]quip|ryhmä|skupina|групп|グループ|小组|그룹")
_IDENTITY = re.compile(r"(?i)\bid\b|definedid|login|user|mail")
_WHY_NO_ROW = {
    "canvas-anonymous": " (its id is anonymous)",
    "brightspace": " (it is matched by name, which the export must have, spelt alike)",
}


def enrol(submissions: list[Submission], gradebook: Gradebook) -> list[Person]:
    """Tie each student to their row, add group members, and return those who handed in nothing."""
    roster = _Roster(gradebook)
    for submission in submissions:
        roster.seat(submission)
    if gradebook.platform == "moodle":
        moodle.read_statuses(submissions, gradebook.people)
    # A group's attempts may be filed under different members, and only now show as one group's.
    submissions[:] = latest_attempts(submissions)
    submissions[:] = fold_in_loose_files(submissions, lambda student: student.row or student)
    rows = Counter(student.row for one in submissions for student in one.students)
    for one in submissions:
        if any(student.row and rows[student.row] > 1 for student in one.students):
            one.doubts.append("this student has several submissions; upload.csv has the best")
    return [person for person in gradebook.people if not rows[person.row]]


def keep_ids(submissions: list[Submission], gradebook: Gradebook, first: dict[str, str]) -> None:
    """Give everyone the id that they had in an earlier run, which is what their marks go by.

    `first` has those ids by the gradebook's own, and gains the newcomers'.
    """
    people = {person.row: f"{gradebook.platform} {person.id}" for person in gradebook.people}
    taken = {student.id for one in submissions for student in one.students}
    for one in submissions:
        for position, student in enumerate(one.students):
            id_ = first.setdefault(people[student.row], student.id) if student.row else student.id
            if id_ not in taken:
                taken.add(id_)
                one.students[position] = replace(student, id=id_)


def other_ids(submissions: list[Submission], gradebook: Gradebook) -> list[tuple[str, str]]:
    """Pair each id, login and address in the gradebook with the id that its student has here."""
    by_row = {student.row: student.id for one in submissions for student in one.students}
    return [
        (known_as, by_row[person.row])
        for person in gradebook.people
        for known_as in (person.id, *_identities(person))
    ]


def _identities(person: Person) -> list[str]:
    cells = person.details.items()
    return [cell for heading, cell in cells if cell and (_IDENTITY.search(heading) or "@" in cell)]


class _Roster:
    def __init__(self, gradebook: Gradebook) -> None:
        self._platform = gradebook.platform
        self._by_id = {person.id: person for person in gradebook.people}
        self._by_identity: dict[str, list[Person]] = defaultdict(list)
        # By squashed name, then by the name as written, since two groups can squash alike.
        self._groups: dict[str, dict[str, list[Person]]] = defaultdict(lambda: defaultdict(list))
        for person in gradebook.people:
            known_as = {_squashed(person.name), _squashed("".join(person.name.split(",")[::-1]))}
            for cell in (identities := _identities(person)):
                known_as |= {_key(cell), _key(cell.partition("@")[0])}
            for heading, cell in person.details.items():
                if cell and cell not in identities and _GROUP.search(heading):
                    self._groups[_squashed(cell)][cell].append(person)
            for name in known_as - {""}:
                self._by_identity[name].append(person)

    def seat(self, submission: Submission) -> None:
        """Replace a submission's students with the people that they stand for."""
        students = []
        for student in submission.students:
            if submission.platform == self._platform and self._platform in ("canvas", "moodle"):
                people = self._person_or_group(student, submission)
                students += [Student(p.id, p.name or student.name, p.row) for p in people]
            elif len(people := self._known_as(student, submission.platform)) == 1:
                students.append(Student(student.id, people[0].name or student.name, people[0].row))
            elif people:
                students.append(student)
                submission.doubts.append(
                    f"{len(people)} rows of the gradebook fit {student.name or student.id}, so "
                    "upload.csv has none of them"
                )
            if not people:
                students.append(student)
                why = _WHY_NO_ROW.get(submission.platform, "")
                submission.doubts.append(
                    f"the gradebook has no row for {student.id}{why}, so upload.csv has none"
                )
        submission.students = students

    def _known_as(self, student: Student, platform: str) -> list[Person]:
        by_id = [self._by_id[student.id]] if student.id in self._by_id else []
        if platform == "brightspace":
            # The id in its file names is in no gradebook, and may equal another kind of id.
            keys = (_key(student.number), _squashed(student.name))
        elif platform == self._platform and by_id:
            return by_id
        else:
            keys = (_key(student.id), _squashed(student.id))
        found = self._by_identity.get(keys[0]) or self._by_identity.get(keys[1], [])
        return found or (by_id if platform == "files" else [])

    def _person_or_group(self, student: Student, submission: Submission) -> list[Person]:
        person = self._by_id.get(student.id)
        if person and _squashed(person.name) == _squashed(student.name):
            return [person]
        alike = self._groups.get(_squashed(student.name), {})
        if members := next(iter(alike.values())) if len(alike) == 1 else alike.get(student.name):
            # Canvas files a group's work under one member, whatever the gradebook says of them.
            filed_under = [person] if person and self._platform == "canvas" else []
            return members + [one for one in filed_under if one not in members]
        if not person or not person.name or _same_name(person.name, student.name):
            return [person] if person else []
        # Moodle numbers groups and participants separately, so an equal number proves nothing.
        if self._platform == "moodle":
            return []
        submission.doubts.append(
            f'Canvas filed it under "{student.name}". If that is a group, the other members need '
            "this grade too"
        )
        return [person]


def _squashed(text: str) -> str:
    """Compare as loosely as the platforms' file names require: no case, accents or punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).casefold())


def _key(identity: str) -> str:
    # Spreadsheets drop leading zeros.
    return identity.casefold().lstrip("0")


def _same_name(one: str, other: str) -> bool:
    """Sites order and shorten names differently, so one word in common is enough."""
    words = [
        {_squashed(word) for word in re.split(r"[\s,_]+", name)} - {""} for name in (one, other)
    ]
    return bool(words[0] & words[1]) or sorted(_squashed(one)) == sorted(_squashed(other))


def tell_apart(submissions: list[Submission]) -> None:
    """Add a number to an id that an earlier row has, so that two students never share a row."""
    taken = {student.id for submission in submissions for student in submission.students}
    seen: Counter[str] = Counter()
    for submission in submissions:
        for position, student in enumerate(submission.students):
            seen[student.id] += 1
            if seen[student.id] > 1:
                while (id_ := f"{student.id}-{seen[student.id]}") in taken:
                    seen[student.id] += 1
                taken.add(id_)
                submission.students[position] = replace(student, id=id_)
                submission.doubts.append(f'another submission is also named "{student.id}"')
