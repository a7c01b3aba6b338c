"""Each platform's gradebook, and its upload under that platform's import rules. Names are invented."""

import csv
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kit
import linreg_kit
from linreg_kit import KitError
from linreg_kit.intake.gradebook import read_gradebook
from linreg_kit.intake.sheet import read_number

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Notes,Quiz 1 (550),Regression lab (551),Current Score
,,,,,,,Manual Posting,
    Points Possible,,,,,,5.00,20.00,(read only)
"Quill, Imara",41,00412,iquill,A,,4.00,,87.50
"Ødegård, Bo",42,00413,bo,A,moved,,,
"Vane, Cy",43,00414,cvane,A,,,11.00,
"Wren, Di",44,00415,dwren,A,,1.00,EX,
"Student, Test",49,,a1b2,A,,,,
"""
MOODLE = """\
Identifier,Full name,Email address,Status,Grade,Maximum grade,Grade can be changed,Last modified (submission),Last modified (grade),Feedback comments
Participant 41,Imara Quill,iq@example.edu,Submitted for grading,,20.00,Yes,"Tuesday, 4 March 2031, 9:07 PM",-,
Participant 42,Bo Ødegård,bo@example.edu,Submitted for grading,,20.00,Yes,"Tuesday, 4 March 2031, 9:08 PM",-,"See me, please"
Participant 43,Cy Vane,cv@example.edu,No submission,11.00,20.00,Yes,-,"Friday, 7 March 2031, 8:00 AM",
Participant 44,Di Wren,dw@example.edu,Submitted for grading,,20.00,No,"Tuesday, 4 March 2031, 9:09 PM",-,
"""
GERMAN = (
    "ID,Vollständiger Name,E-Mail,Status,Bewertung,Bestwertung,Bewertung kann geändert werden,"
    "Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung),Feedback als Kommentar\n"
) + re.sub(r"(\d+)\.00", r'"\1,00"', MOODLE.partition("\n")[2]).replace(
    "Participant ", "Teilnehmer/in"
).replace(",Yes,", ",Ja,").replace(",No,", ",Nein,")
BLACKBOARD = """\
"Last Name","First Name","Username","Student ID","Last Access","Availability","Total [Total Pts: up to 25 Score] |7","Regression lab [Total Pts: 20 Score] |771204","Feedback to Learner"
"Quill","Imara","iquill","00412","2031-03-04 21:07:55","Yes","4.00","Needs Grading",""
"Ødegård","Bo","bo","00413","2031-03-04 21:07:55","Yes","","","See me"
"Vane","Cy","cvane","00414","","Yes","11.00","11.00",""
"""
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,Quiz 1 Points Grade <Numeric MaxPoints:5>,Regression lab Points Grade <Numeric MaxPoints:20 Weight:10>,End-of-Line Indicator
#00412,#iquill,Quill,Imara,4,,#
#00413,#bo,Ødegård,Bo,,,#
#00414,#cvane,Vane,Cy,,11,#
"""
BOOKS = [CANVAS, MOODLE, GERMAN, BLACKBOARD, BRIGHTSPACE]


def table(text, delimiter=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def canvas_import(text):
    """Each importer returns every value that it would set, by student and column."""
    header, *rows = next(
        rows
        for rows in (table(text, d) for d in ",;")
        if len({len(r) for r in rows[:3]}) == 1 < len(rows[0])
    )
    identity = header[: header.index("Section") + 1]
    assert identity[:2] == ["Student", "ID"]
    assert identity[2:-1] in ([], ["SIS Login ID"], ["SIS User ID", "SIS Login ID"])
    changes = {}
    for row in rows:
        for heading, cell in list(zip(header, row))[len(identity) :]:
            changes[row[1] or row[0].strip(), heading] = cell and float(cell.replace(",", "."))
    assert changes.pop(("Points Possible", "Regression lab (551)")) == 20
    return changes


def moodle_import(
    text, headings=("Identifier", "Grade", "Last modified (grade)", "Feedback comments")
):
    identifier, grade, modified, comments = headings
    changes = {}
    for row in csv.DictReader(io.StringIO(text)):
        assert row[modified] == "-"
        changes[row[identifier], grade] = float(row[grade].replace(",", "."))
        if comments in row:
            changes[row[identifier], comments] = row[comments]
    return changes


def german_moodle_import(text):
    assert '"15,00"' in text
    return moodle_import(
        text, ("ID", "Bewertung", "Zuletzt geändert (Bewertung)", "Feedback als Kommentar")
    )


def blackboard_import(text):
    assert all(re.fullmatch(r'"[^"]*"(,"[^"]*")*', line) for line in text.splitlines())
    identity = ("Last Name", "First Name", "Username", "Student ID")
    return {
        (row["Username"], heading.rpartition("|")[2]): float(cell)
        for row in csv.DictReader(io.StringIO(text))
        for heading, cell in row.items()
        if heading not in identity
    }


def brightspace_import(text):
    header, *rows = table(text)
    assert header[:2] == ["OrgDefinedId", "Username"]
    assert [row[-1] for row in (header, *rows)] == ["End-of-Line Indicator"] + ["#"] * len(rows)
    return {
        (row[0].lstrip("#"), heading.partition(" Points Grade")[0]): float(cell)
        for row in rows
        for heading, cell in zip(header[2:-1], row[2:])
    }


MOODLE_FILES = [
    f"{who}_assignsubmission_file/a.ipynb"
    for who in ("Imara Quill_41", "Bo Ødegård_42", "Di Wren_44")
]


@pytest.mark.parametrize(
    ("book", "files", "importer", "students", "column"),
    [
        (
            CANVAS,
            [
                f"{who}_a.ipynb"
                for who in ("quillimara_41_1", "ødegårdbo_42_2", "wrendi_44_3", "studenttest_49_4")
            ],
            canvas_import,
            ["41", "42"],
            "Regression lab (551)",
        ),
        (MOODLE, MOODLE_FILES, moodle_import, ["Participant 41", "Participant 42"], "Grade"),
        (
            GERMAN,
            MOODLE_FILES,
            german_moodle_import,
            ["Teilnehmer/in41", "Teilnehmer/in42"],
            "Bewertung",
        ),
        (
            BLACKBOARD,
            [
                f"Regression lab_{who}_attempt_2031-03-04-21-07-55_a.ipynb"
                for who in ("iquill", "bo")
            ],
            blackboard_import,
            ["iquill", "bo"],
            "771204",
        ),
        (
            BRIGHTSPACE,
            # The first number is Brightspace's own, though here it equals another student's id.
            [
                f"{who} - Mar 4, 2031 907 PM/a.ipynb"
                for who in ("414-66 - Imara Quill", "9-66 - 00413 - B. Ø.")
            ],
            brightspace_import,
            ["00412", "00413"],
            "Regression lab",
        ),
    ],
    ids=["Canvas", "Moodle", "German Moodle", "Blackboard", "Brightspace"],
)
def test_an_import_sets_our_grades_and_nothing_else(
    tmp_path, book, files, importer, students, column
):
    work = [kit.notebook(), kit.notebook(gradient_descent=None), kit.notebook(), kit.notebook()]
    download = kit.save(tmp_path / "in.zip", kit.archive(dict(zip(files, work))))
    linreg_kit.grade(
        download, tmp_path / "out", gradebook=kit.save(tmp_path / "g.csv", book), jobs=1
    )
    upload = (tmp_path / "out/upload.csv").read_text(encoding="utf-8")
    assert importer(upload) == {(students[0], column): 20, (students[1], column): 15}


def test_brightspace_namesakes_get_no_grade(tmp_path):
    book = kit.save(tmp_path / "g.csv", BRIGHTSPACE.replace("Vane,Cy", "Quill,Imara"))
    files = {"7-66 - Imara Quill - Mar 4, 2031 907 PM/a.ipynb": kit.notebook()}
    download = kit.save(tmp_path / "in.zip", kit.archive(files))
    result = linreg_kit.grade(download, tmp_path / "out", gradebook=book).results[0]
    assert (result.status, "2 rows of the gradebook fit" in result.notes) == ("review", True)
    assert brightspace_import((tmp_path / "out/upload.csv").read_text(encoding="utf-8")) == {}


@pytest.fixture
def read(tmp_path):
    def book(text, wanted=None):
        return read_gradebook(kit.save(tmp_path / "g.csv", text), "Linear regression", wanted)

    return book


def test_existing_grades_and_locks(read):
    for book in map(read, BOOKS):
        assert [(one.grade, bool(one.grade_text)) for one in book.people[:3]] == [
            (None, False),
            (None, False),
            (11, True),
        ]
    assert [one.locked for one in read(CANVAS).people] == ["", "", "", "excused"]
    assert [one.locked for one in read(GERMAN).people] == ["", "", "", "locked"]
    lettered = read(CANVAS.replace("11.00", "B+")).people[2]
    assert (lettered.grade, lettered.grade_text) == (None, "B+")


def resaved(text, delimiter=",", decimal=".", **options):
    rows = [[cell.replace(".00", f"{decimal}00") for cell in row] for row in table(text)]
    output = io.StringIO()
    csv.writer(output, delimiter=delimiter, **options).writerows(rows)
    return output.getvalue()


@pytest.mark.parametrize("original", BOOKS, ids=range(len(BOOKS)))
@pytest.mark.parametrize(
    "save",
    [
        lambda text: resaved(text, ";", ",").encode("utf-8-sig"),
        lambda text: resaved(text, "\t").encode("utf-16"),
        lambda text: resaved(text, ",", ",", quoting=csv.QUOTE_ALL),
        lambda text: text + "Total,,,,,,\n",
        lambda text: "sep=;\n" + resaved(text, ";"),
        lambda text: "Week 3\n\n" + text.replace(".00", "") + ",,,,\n\n",
    ],
)
def test_a_gradebook_as_spreadsheets_save_it(read, original, save):
    def upload(book):
        text = book.upload({book.people[1].row: 0.625}).decode("utf-8-sig")
        rows = table(text, ";" if ";" in text else ",")
        return [[read_number(cell) or cell for cell in row] for row in rows]

    assert upload(read(save(original))) == upload(read(original))
    assert 12.5 in upload(read(original))[-1]


@pytest.mark.parametrize(
    ("text", "wanted", "cause"),
    [
        (
            CANVAS.replace("Quiz 1", "Regression quiz"),
            None,
            r'(?s)--column "Regression quiz.*Regression lab',
        ),
        (CANVAS.replace("Regression lab", "Logistic regression"), None, "not clear which column"),
        (
            "Student,ID,Section,Homework 1 (5)\nPoints Possible,,,20\nAna,1,A,\n",
            None,
            '--column "Homework 1',
        ),
        (CANVAS, "Regresion lab", 'Did you mean "Regression lab'),
        (CANVAS.replace("20.00", ""), None, "points possible"),
        (CANVAS.replace("20.00", '"1,000"'), None, "two ways"),
        (CANVAS.replace(",42,", ",41,"), None, "2 rows have the id 41"),
        (MOODLE.replace("20.00", "Pass/fail"), None, "points possible"),
        (CANVAS.replace("11.00", "complete"), "551", "graded as Complete/Incomplete"),
        (
            BLACKBOARD.replace("20 Score", "20 Complete/Incomplete"),
            None,
            "graded as Complete/Incomplete",
        ),
        (
            BRIGHTSPACE.replace("Numeric MaxPoints:20", "PassFail MaxPoints:20"),
            None,
            "graded as PassFail",
        ),
        (
            CANVAS.replace("Ødegård", "Dvořák").encode("cp1250"),
            None,
            'line 5 is not UTF-8.*"CSV UTF-8"',
        ),
        (MOODLE.encode("mac-roman"), None, "line 3 is not UTF-8"),
        ("a,b,c\n1,2,3\n", None, "not a gradebook from Canvas"),
        ("PK\3\4", None, "workbook"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unclear_gradebook_is_refused_with_the_cause(read, text, wanted, cause):
    with pytest.raises(KitError, match=cause):
        read(text, wanted)


@pytest.mark.parametrize("wanted", ["quiz 1", "550", "Quiz 1 (550)"])
def test_a_column_can_be_named(read, wanted):
    assert read(CANVAS, wanted).points == 5


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"))


@given(st.sampled_from(BOOKS), st.integers(0, 3), st.integers(0, 6), TEXT, st.sampled_from(",;\t"))
def test_any_cell_is_read_or_refused(tmp_path_factory, original, row, place, cell, delimiter):
    rows = table(original)
    rows[row][place] = cell
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    path = kit.save(tmp_path_factory.getbasetemp() / "g.csv", text.getvalue())
    try:
        book = read_gradebook(path, "Regression", None)
    except KitError as error:
        assert str(error).startswith(str(path))
    else:
        assert book.upload({book.people[-2].row: 0.625}).decode().count("\r\n") >= 2
