"""Moodle: "Download all submissions" and the offline grading worksheet.

Headings and statuses are translated, so they are known by their place and shape where need be.
"""

import re
import statistics
from collections import Counter
from datetime import timedelta

from ..sheet import Layout, Person, Sheet, read_number
from . import Items, Student, Submission, known_as

_ITEM = re.compile(
    r"(?s)(?P<folder>(?P<name>[^_]+)_(?P<id>\d*)_?)assignsubmission_[a-z]+_?(?P<own>.*)"
)
_IDENTIFIER = re.compile(r"\D+(\d+)")
_NO = re.compile(
    r"(?i)no|non|não|ne[eijm]?|nein|nie|nu|ei|hayır|tidak|không|нет|ні|όχι|いいえ|否|아니오|لا|לא"  # noqa: RUF001
)
_BRACKET = re.compile("[(\uff08]")
# Translations of "Draft (not submitted)" keep its brackets.
_NOT_SUBMITTED = re.compile(rf"(?i){_BRACKET.pattern}|draft|no submission|reopened")
_DATE = re.compile(r"\d{4}|\d:\d")
_UNITS = {
    "days": "d(?:ay|ag|[ií][ae]|øgn|[zn]|en)|tag|jour|giorn|päiv|gün|д(?:н|ен)|[日天일]",
    "hours": r"h(?:o|eu|\b)|stund|or[ae]|u+r|tim|godz|tunt|saat|час|год[и.]|時|小[时時]|시간",
    "minutes": "min|dak|мин|хв|[分분]",
    "seconds": r"s\b|se[cgk]|сек|[秒초]",
}
_AMOUNT = re.compile(
    r"(?i)(\d+)\s*(?:" + "|".join(f"(?P<{u}>{w})" for u, w in _UNITS.items()) + ")?"
)
_STATUS = "Status"


def submissions(items: Items) -> dict[str, Submission]:
    return {
        item: Submission(
            [Student(match["id"] or match["name"], match["name"])],
            known_as(entries, match["own"]),
            "moodle",
            folder=match["folder"],
        )
        for item, entries in items.items()
        if (match := _ITEM.fullmatch(item))
    }


def layout(sheet: Sheet) -> Layout | None:
    (id_at,) = sheet.find("Identifier") or [0]
    ids = {
        at: match[1]
        for at, row in enumerate(sheet.rows[1:], 1)
        if (match := _IDENTIFIER.fullmatch(row[id_at]))
    }
    if not ids:
        return None
    columns = [[sheet.rows[at][i] for at in ids] for i in range(len(sheet.header))]
    column = _grade_column(sheet, columns)
    (maximum,) = sheet.find("Maximum grade") or [min(column + 1, len(columns) - 1)]
    emails = sheet.find("Email address") or [i for i in range(column) if "@" in "".join(columns[i])]
    # Anonymous marking drops the names and addresses.
    names = sheet.find("Full name") or ([id_at + 1] if emails and emails[0] > id_at + 1 else [])
    others = [i for i in range(column) if i not in (id_at, *names)]
    status = sheet.find(_STATUS) or _status_column(sheet, columns, others)
    changeable = sheet.find("Grade can be changed") or range(maximum + 1, len(columns))[:2]
    people = [
        Person(
            at,
            id_,
            "".join(sheet.rows[at][i] for i in names),
            sheet.cells(at, others) | {_STATUS: "".join(sheet.rows[at][i] for i in status)},
            sheet.rows[at][column].strip("-"),
            "locked" if any(_NO.fullmatch(sheet.rows[at][i]) for i in changeable) else "",
        )
        for at, id_ in ids.items()
    ]
    # Without the column of comments, the import leaves every comment as it is.
    sent = [id_at, *names, *emails[:1], column, *_time_columns(sheet, columns, maximum)]
    points = statistics.mode(columns[maximum]) if maximum != column else ""
    return Layout("moodle", people, column, points, sent)


def _grade_column(sheet: Sheet, columns: list[list[str]]) -> int:
    if sheet.wanted:
        return sheet.our_column(dict.fromkeys(range(len(columns)), ()))
    # The grade stands just before the maximum, which is the same number in every row.
    found = sheet.find("Grade") or [
        i
        for i, (grades, maxima) in enumerate(zip(columns, columns[1:]))  # noqa: RUF007
        if len(set(maxima)) == 1
        and read_number(maxima[0])
        and all(cell in "-" or read_number(cell) is not None for cell in grades)
    ]
    if len(found) != 1:
        raise sheet.unclear(found or range(1, len(columns)))
    return found[0]


def _status_column(sheet: Sheet, columns: list[list[str]], candidates: list[int]) -> list[int]:
    """A status is a phrase, and so is wordier than a login or a group's name."""
    named = [i for i in candidates if re.match(r"(?i)e?sta[dt]", sheet.header[i])]
    phrases = [i for i in candidates if all(columns[i]) and "@" not in "".join(columns[i])]
    return sorted(named or phrases, key=lambda i: len("".join(columns[i])))[-1:]


def _time_columns(sheet: Sheet, columns: list[list[str]], maximum: int) -> list[int]:
    """Find "Last modified (grade)", without which Moodle refuses the file."""
    later = range(len(columns) - 1, maximum, -1)
    bracketed = [i for i in later if _BRACKET.search(sheet.header[i])]
    dated = [i for i in later if all(c.endswith("-") or _DATE.search(c) for c in columns[i])]
    return sheet.find("Last modified (grade)") or (bracketed or dated)[:1]


def read_statuses(submissions: list[Submission], people: list[Person]) -> None:
    """Note drafts and lateness. A status reads like "Submitted - 2 days 3 hours late - Graded"."""
    by_row = {person.row: re.split(r"\s+-\s+", person.details[_STATUS]) for person in people}
    seated = [(one, by_row[row]) for one in submissions if (row := one.students[0].row)]
    downloaded = (state for one, (state, *_) in seated if one.platform == "moodle")
    # Whatever the language, the state of most work in a download is "Submitted".
    states = Counter(state for state in downloaded if not _NOT_SUBMITTED.search(state))
    for submission, (state, *remarks) in seated:
        if submission.platform not in ("moodle", "files"):
            continue
        delays = [r for r in remarks if re.search(r"(?i)\d|\blate\b", r) and not _DATE.search(r)]
        submission.late = bool(delays)
        if re.match("Submitted", state) or states[state] > states.total() / 2:
            submission.overdue = _duration(delays[0]) if delays else None
        elif submission.platform == "moodle":
            submission.doubts.append(f'it may never have been submitted: Moodle says "{state}"')


def _duration(text: str) -> timedelta | None:
    amounts = {match.lastgroup or "": int(match[1]) for match in _AMOUNT.finditer(text)}
    return timedelta(**amounts) if amounts and "" not in amounts else None
