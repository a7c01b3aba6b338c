"""From each platform's download to grades.csv and upload.csv. Every name here is invented."""

import zipfile

import pytest

import kit
import linreg_kit

FULL, PART = kit.notebook(), kit.notebook(gradient_descent=None)
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz 1 (550),Regression lab (551),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,20.00,(read only)
"Quill, Imara",41,00412,iquill,A,4.00,,87.50
"Ødegård, Bo",42,00413,bo,A,,,
"Vane, Cy",43,00414,cvane,A,,EX,
"Wren, Di",44,00415,dwren,A,1.00,11.00,
"Yarrow, Ed",45,00416,ed,A,,12.00,
"Student, Test",49,,a1b2,A,,,
"""
MOODLE = """\
Identifier,Full name,Email address,Status,Group,Grade,Maximum grade,Grade can be changed,Feedback comments
Participant 301,Imara Quill,iq@example.edu,Submitted,Team Heron,,20.00,Yes,"See me, please"
Participant 302,Bo Ødegård,bo@example.edu,Submitted,Team Heron,,20.00,Yes,
Participant 412,Cy Vane,cv@example.edu,No submission,Team Ibis,7.00,20.00,Yes,
"""


@pytest.fixture
def grade(tmp_path):
    """Grade a zip of `files`, and return the rows of grades.csv by student."""

    def run(files, gradebook=None):
        download = kit.save(tmp_path / "submissions.zip", kit.archive(files))
        book = gradebook and kit.save(tmp_path / "gradebook.csv", gradebook)
        linreg_kit.grade(download, tmp_path / "out", gradebook=book, jobs=1)
        return {row["student"]: row for row in kit.read_csv(tmp_path / "out/grades.csv")}

    return run


def column(rows, name):
    return {student: row[name] for student, row in rows.items()}


def test_canvas(grade):
    rows = grade(
        {
            "quillimara_41_901_lab-1.ipynb": FULL,
            "quillimara_41_902_notes.pdf": "%PDF",
            "ødegårdbo_LATE_42_903_my_lab 2.zip": kit.archive({"lab/a.ipynb": PART}),
            "vanecy_43_904_lab.ipynb": FULL,
            "wrendi_44_text.html": "<p>sorry</p>",
            "zedflo_46_905_lab.ipynb": FULL,
        },
        CANVAS,
    )
    assert column(rows, "total") == {
        "41": "100",
        "42": "75",
        "43": "100",
        "44": "",
        "45": "",
        "46": "100",
    }
    assert [rows[id_]["status"] for id_ in ("41", "44", "45", "46")] == [
        "graded",
        "unreadable",
        "missing",
        "review",
    ]
    assert (rows["42"]["name"], rows["42"]["late"], rows["41"]["late"]) == (
        "Ødegård, Bo",
        "true",
        "false",
    )


def test_a_canvas_group_is_flagged_or_expanded(grade):
    files = {"teamheron_41_901_lab.ipynb": FULL}
    assert "group" in grade(files, CANVAS)["41"]["notes"]
    named = (
        CANVAS.replace("Section", "Group")
        .replace("iquill,A", "iquill,Team Heron")
        .replace("bo,A", "bo,Team Heron")
    )
    assert [column(grade(files, named), "total")[id_] for id_ in ("41", "42", "44")] == [
        "100",
        "100",
        "",
    ]


@pytest.mark.parametrize("layout", ["file/", "file_/", "file_"])
def test_moodle(grade, tmp_path, layout):
    files = {
        f"Imara Quill_301_assignsubmission_{layout}lab.ipynb": FULL,
        "Imara Quill_301_assignsubmission_onlinetext/onlinetext.html": "<p>",
        f"Bo Ødegård_302_assignsubmission_{layout}lab.ipynb": PART,
    }
    assert column(grade(files, MOODLE.encode("utf-8-sig")), "total") == {
        "301": "100",
        "302": "75",
        "412": "",
    }
    assert zipfile.ZipFile(tmp_path / "out/moodle_feedback.zip").namelist() == [
        "Bo Ødegård_302_assignsubmission_file/feedback.html",
        "Imara Quill_301_assignsubmission_file/feedback.html",
    ]


def test_a_moodle_groups_number_is_not_taken_for_a_participants(grade):
    files = {"Team Heron_412_assignsubmission_file/lab.ipynb": FULL}
    assert column(grade(files, MOODLE), "total") == {"301": "100", "302": "100", "412": ""}
    rows = grade(files, MOODLE.replace("Team Heron", ""))
    assert {row["name"]: row["status"] for row in rows.values()}["Cy Vane"] == "missing"


def test_gradescope(grade, tmp_path):
    index = """---
submission_1:
  :submitters:
  - :name: Imara Quill
    :sid: 00412
  - :name: Bo Ødegård
    :sid:
    :email: bo@example.edu
  :created_at: 2031-03-05 05:07:55.120400000 Z
  :history:
  - :submitters: []
...
submission_2:
  :submitters:
  - :name: Di Wren
    :sid: '00415'
"""
    files = {
        "submission_metadata.yml": index,
        "submission_1/a.ipynb": PART,
        "submission_3/a.ipynb": FULL,
    }
    rows = grade({f"assignment_7_export/{name}": content for name, content in files.items()})
    assert column(rows, "total") == {
        "00412": "75",
        "bo@example.edu": "75",
        "00415": "",
        "submission_3": "100",
    }
    grade(files, CANVAS)
    assert "iquill,A,15.00" in (tmp_path / "out/upload.csv").read_text(encoding="utf-8")


def test_blackboard(grade):
    first, second = (
        "Lab_3_i_quill_attempt_2031-03-04-21-07-55",
        "Lab_3_i_quill_attempt_2031-03-05-09-00-00",
    )
    files = {f"{first}_a.ipynb": PART, f"{first}.txt": "Name:", f"{second}_a.ipynb": FULL}
    rows = grade({**files, "Lab_3_bo_quill_attempt_2031-03-04-21-07-55_a.ipynb": PART})
    assert column(rows, "total") == {"i_quill": "100", "bo_quill": "75"}


def test_a_helper_that_canvas_renamed_can_be_imported(grade):
    work = kit.notebook(
        predict="from helpers import line\ndef predict(X, w, b): return line(X, w, b)"
    )
    files = {
        "ana_41_901_lab-2.ipynb": work,
        "ana_41_902_helpers-1.py": "line = lambda X, w, b: X @ w + b",
    }
    assert column(grade(files), "total") == {"41": "100"}


def test_brightspace(grade):
    rows = grade(
        {"20417-6612 - Imara Quill - Mar 4, 2031 907 PM/a.ipynb": FULL, "index.html": "<p>"}
    )
    assert [(row["student"], row["name"], row["total"]) for row in rows.values()] == [
        ("20417", "Imara Quill", "100")
    ]


def test_nobody_in_a_folder_is_dropped_or_overwritten(tmp_path):
    for name, content in {
        "ana.ipynb": FULL,
        "ana/a.ipynb": PART,
        "Ana.ipynb": FULL,
        "notes.pdf": "%PDF",
    }.items():
        kit.save(tmp_path / "in" / name, content)
    (tmp_path / "in/empty").mkdir()
    (tmp_path / "in/link.ipynb").symlink_to(tmp_path / "in/ana.ipynb")
    results = linreg_kit.grade(tmp_path / "in", tmp_path / "out").results
    totals = {"Ana": 100, "ana": 75, "ana-2": 100, "empty": None, "link": None, "notes": None}
    assert {result.student: result.total for result in results} == totals
    assert len({path.name.lower() for path in (tmp_path / "out/results").iterdir()}) == 6


def test_a_groups_grade_reaches_its_members_only(grade):
    alike = MOODLE.replace("Team Heron", "Group 1-11").replace("Team Ibis", "Group 11-1")
    rows = grade({"Group 1-11_9_assignsubmission_file/a.ipynb": FULL}, alike)
    assert column(rows, "total") == {"301": "100", "302": "100", "412": ""}
    rows = grade({"a_41_901_a.ipynb": FULL}, CANVAS.replace("Section", "Current Grade"))
    assert [id_ for id_, total in column(rows, "total").items() if total] == ["41"]


def test_an_accented_name_under_an_ascii_locale(tmp_path):
    path = kit.save(tmp_path / "in.zip", kit.archive({"José.ipynb": FULL, "李.ipynb": ""}))
    locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    kit.cli("grade", path, "--out", tmp_path / "out", cwd=kit.ROOT, **locale)
    rows = kit.read_csv(tmp_path / "out/grades.csv")
    assert {row["student"]: row["total"] for row in rows} == {"José": "100", "李": ""}
