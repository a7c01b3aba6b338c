"""Matches submissions with the people in a gradebook, and gives every row an id of its own."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import replace

from .gradebook import Gradebook, Person
from .platforms import Student, Submission

_TEST_STUDENT = ("student, test", "test student")
_GROUP = re.compile(r"(?i)gr(ou|u|oe)p|team|[ée]quip|ryhmä|skupina|групп|グループ|小组|그룹")
_LATE = re.compile(r"\blate\b")
_IDENTITY = re.compile(r"(?i)\bid\b|login|user|mail")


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


def enrol(submissions: list[Submission], gradebook: Gradebook) -> list[Person]:
    """Tie each student to their row, add group members, and return those who handed in nothing."""
    by_id = {person.id: person for person in gradebook.people}
    marked_late = {p.row for p in gradebook.people if _LATE.search(p.details.get("Status", ""))}
    by_identity: dict[str, list[Person]] = defaultdict(list)
    # By squashed name, then by the name as written, since two groups can squash alike.
    groups: dict[str, dict[str, list[Person]]] = defaultdict(lambda: defaultdict(list))
    for person in gradebook.people:
        known_as = {_squashed(person.name), _squashed("".join(person.name.split(",")[::-1]))}
        for heading, cell in person.details.items():
            if _IDENTITY.search(heading) or "@" in cell:
                known_as |= {_key(cell), _key(cell.partition("@")[0])}
            elif cell and _GROUP.search(heading):
                groups[_squashed(cell)][cell].append(person)
        for name in known_as - {""}:
            by_identity[name].append(person)

    def people_behind(student: Student, submission: Submission) -> list[Person]:
        person = by_id.get(student.id)
        if submission.platform != gradebook.platform:
            found = by_identity.get(_key(student.id)) or by_identity.get(_squashed(student.id), [])
            found = found or ([person] if person and submission.platform == "files" else [])
            return found if len(found) == 1 else []
        if person and _squashed(person.name) == _squashed(student.name):
            return [person]
        alike = groups.get(_squashed(student.name), {})
        if members := next(iter(alike.values())) if len(alike) == 1 else alike.get(student.name):
            # Canvas files a group's work under one member, whatever the gradebook says of them.
            filed_under = [person] if person and gradebook.platform == "canvas" else []
            return members + [one for one in filed_under if one not in members]
        if not person or not person.name or _same_name(person.name, student.name):
            return [person] if person else []
        # Moodle numbers groups and participants separately, so an equal number proves nothing.
        if gradebook.platform == "moodle":
            return []
        submission.doubts.append(
            f'Canvas filed it under "{student.name}". If that is a group, the other members need '
            "this grade too"
        )
        return [person]

    for submission in submissions:
        students = []
        for student in submission.students:
            people = people_behind(student, submission)
            own_ids = submission.platform == gradebook.platform
            students += [
                Student(p.id if own_ids else student.id, p.name or student.name, p.row)
                for p in people
            ] or [student]
            if not people:
                anonymous = " (its id is anonymous)" * (submission.platform == "canvas-anonymous")
                submission.doubts.append(
                    f"the gradebook has no row for {student.id}{anonymous}, so upload.csv has none"
                )
        submission.students = students
        submission.late |= any(student.row in marked_late for student in students)
    rows = Counter(student.row for one in submissions for student in one.students)
    for submission in submissions:
        if any(student.row and rows[student.row] > 1 for student in submission.students):
            submission.doubts.append(
                "this student has several submissions; upload.csv has the best"
            )
    return [p for p in gradebook.people if not rows[p.row] and p.name.lower() not in _TEST_STUDENT]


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
