"""Whose work each file is, which attempt counts, and how late it came. Every name is invented."""

import zipfile
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kit
import linreg_kit
from linreg_kit.intake.gradebook import read_gradebook
from linreg_kit.intake.inputs import find_submissions
from linreg_kit.intake.roster import enrol

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Regression lab (551)
    Points Possible,,,,,20.00
"Quill, Imara",41,00412,iquill,A,
"Ødegård, Bo",42,00413,bo,A,
"Wren, Di",44,00415,dwren,A,
"Student, Test",49,,a1b2,A,
"""


def take_in(folder, *inputs, gradebook=None):
    """Return the submissions in some downloads (by their files' names) and loose files."""
    paths = [
        kit.save(
            folder / f"{n}.zip",
            kit.archive(one if isinstance(one, dict) else dict.fromkeys(one, "")),
        )
        if isinstance(one, (dict, list))
        else kit.save(folder / one, "")
        if isinstance(one, str)
        else one
        for n, one in enumerate(inputs)
    ]
    book = gradebook and read_gradebook(kit.save(folder / "g.csv", gradebook), "Regression", None)
    found = find_submissions(paths, frozenset(), book, "linear_regression.ipynb")
    if book:
        enrol(found, book)
    return found


def ids(submissions):
    return [student.id for one in submissions for student in one.students]


def own_names(submission):
    return [entry.own_name or entry.parts[-1] for entry in submission.entries]


@pytest.mark.parametrize(
    ("names", "students"),
    [
        (["LATE_anon_k3Z_8_a.ipynb", "anon_m2_9_a.ipynb"], ["k3Z", "m2"]),
        (["Participant_301_assignsubmission_file/a.ipynb"], ["301"]),
        (["class/ana.ipynb", "class/bo/a.ipynb", "class/cy.zip"], ["ana", "bo", "cy"]),
        (["hw_1_2_ana.ipynb", "hw_1_2_bo.ipynb"], ["hw_1_2_ana", "hw_1_2_bo"]),
        (
            ["linear_regression-ana.ipynb", "linear_regression-bo.ipynb"],
            ["linear_regression-ana", "linear_regression-bo"],
        ),
        (["Chen.py", "Oldham.py"], ["Chen", "Oldham"]),
        (["A_3_assignsubmission_file/.ipynb", "B_4_assignsubmission_file/a.ipynb"], ["4", "3"]),
        (["ana_1_11_lab_attempt_2027-01-02.ipynb"], ["1"]),
        (["hw3.ipynb", "scratch.ipynb"], ["given"]),
        (["linear_regression.ipynb", "ana.ipynb"], ["given"]),
        (["starter/linear_regression.ipynb", "final/linear_regression.ipynb"], ["given"]),
    ],
)
def test_whose_work_a_zip_holds(tmp_path, names, students):
    path = kit.save(tmp_path / "given.zip", kit.archive(dict.fromkeys(names, "")))
    assert ids(take_in(tmp_path, path)) == students


@pytest.mark.parametrize("only", ["env/pyvenv.cfg", "lab/venv/bin/python", ".venv/pyvenv.cfg"])
def test_a_student_who_handed_in_only_an_environment_has_a_row(tmp_path, only):
    names = ["ana/a.ipynb", "bo/a.ipynb", f"cy/{only}", "ours/pyvenv.cfg", "ours/lib/a.py"]
    for name in names:
        kit.save(tmp_path / "class" / name, "")
    for download in (tmp_path / "class", names):
        assert ids(take_in(tmp_path, download)) == ["ana", "bo", "cy"]


def test_a_folder_of_downloads_or_a_wrapped_class_is_opened(tmp_path):
    for number in (1, 2):
        kit.save(
            tmp_path / f"zips/{number}.zip", kit.archive({f"ana_{number}_9{number}_a.ipynb": ""})
        )
        kit.save(tmp_path / f"outer/class/{number}.ipynb", "")
    for folder in ("zips", "outer"):
        assert ids(take_in(tmp_path, tmp_path / folder)) == ["1", "2"]


def test_each_students_folder_given_by_itself(tmp_path):
    files = [kit.save(tmp_path / name / "hw3.ipynb", "") for name in ("ana", "bo")]
    for inputs in (files, [file.parent for file in files]):
        assert ids(take_in(tmp_path, *inputs)) == ["ana", "bo"]


def test_an_earlier_output_folder_is_not_a_student(tmp_path):
    for name in ("ana", "bo"):
        kit.save(tmp_path / f"class/{name}.ipynb", "")
    linreg_kit.grade(tmp_path / "class", tmp_path / "class/first try", jobs=1)
    files = {p.relative_to(tmp_path).as_posix(): "" for p in tmp_path.rglob("*") if p.is_file()}
    assert ids(take_in(tmp_path, tmp_path / "class")) == ["ana", "bo"]
    assert ids(take_in(tmp_path, files)) == ["ana", "bo"]


@pytest.mark.parametrize(
    ("names", "gradebook", "students"),
    [
        (["शर्माप्रिया_41_901_a.ipynb", "สมศักดิ์_LATE_42_902_a.ipynb"], None, ["41", "42"]),
        (
            ["team_1_41_901_a.ipynb", "team_2_LATE_42_902_a.ipynb", "team_3_43_text.html"],
            None,
            ["41", "42", "43"],
        ),
        (
            ["ana_41_901_2027_a.ipynb", "bo_42_902_a.ipynb", "class_2027_43_903_a.ipynb"],
            None,
            ["41", "42", "43"],
        ),
        (["ana_4417_880231_20270102_a.ipynb"], None, ["4417"]),
        (["quillimara_41_901_2027_a.ipynb", "class_2027_42_902_a.ipynb"], CANVAS, ["41", "42"]),
        (["studenttest_49_901_a.ipynb", "ana_41_902_a.ipynb"], None, ["41"]),
        (["studenttest_49_901_a.ipynb"], CANVAS.replace("49,,", "49,00419,"), ["49"]),
    ],
)
def test_whose_a_canvas_file_is(tmp_path, names, gradebook, students):
    assert sorted(ids(take_in(tmp_path, names, gradebook=gradebook))) == students


@pytest.mark.parametrize(
    "name",
    [
        "ana_41_901_helpers-1.py",
        "LATE_anon_k3Z_901_helpers.py",
        "Ana_301_assignsubmission_file_helpers.py",
        "Ana_301_assignsubmission_file_/helpers.py",
        "Lab_ana_attempt_2031-03-04-21-07-55_helpers.py",
        "20417-6612 - Ana Roe - Mar 4, 2031 907 PM - helpers.py",
    ],
)
def test_a_file_keeps_its_own_name(tmp_path, name):
    (submission,) = take_in(tmp_path, [name])
    assert own_names(submission) == ["helpers.py"]


@given(
    st.from_regex(r"[a-zé]{1,5}(_\d{1,2})?", fullmatch=True).filter(lambda name: name != "anon"),
    st.sampled_from(["", "LATE_"]),
    st.from_regex(r"([0-9]{1,8}_){0,2}(link|lab)", fullmatch=True),
)
def test_canvas_takes_the_feedback_back(tmp_path_factory, name, late, stem):
    files = [f"{name}_{late}4417_880231_{stem}.ipynb", f"{name}_{late}4417_880232_notes.pdf"]
    (found,) = take_in(tmp_path_factory.mktemp("canvas"), files)
    pieces = found.reply_to.split("_")
    assert [piece for piece in pieces if piece.isdigit()][:2] == ["4417", "880231"]
    assert (pieces[-1], found.late) == ("feedback.ipynb", bool(late))


BRIGHT = "20417-6612 - Imara Quill - {}/{}.ipynb".format


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("ana_41_99_old.ipynb", "ana_LATE_41_100_new.ipynb"),
        (
            "Lab_a_attempt_2031-03-04-21-07-55_old.ipynb",
            "Lab_a_attempt_2031-03-05-09-00-00_new.ipynb",
        ),
        (BRIGHT("Mar 30, 2031 907 PM", "old"), BRIGHT("Apr 1, 2031 800 AM", "new")),
        (BRIGHT("Mar 4, 2031 1205 PM", "old"), BRIGHT("Mar 4, 2031 107 PM", "new")),
        (BRIGHT("Mar 4, 2031 1205 AM", "old"), BRIGHT("Mar 4, 2031 1105 AM", "new")),
        (BRIGHT("30 March 2031 2107", "old"), BRIGHT("1 April 2031 0800", "new")),
    ],
)
def test_a_later_attempt_replaces_an_earlier_one(tmp_path, old, new):
    together = [] if old.startswith("ana") else [[[old, new]]]
    for downloads in [[[old], [new]], [[new], [old]], *together]:
        (found,) = take_in(tmp_path, *downloads)
        assert (own_names(found), found.doubts, found.late) == (["new.ipynb"], [], "LATE" in new)


@pytest.mark.parametrize("folder", ["Ana_301_assignsubmission_file", "submission_{}"])
def test_a_later_download_replaces_an_earlier_one(tmp_path, folder):
    def download(name, day):
        path, own = tmp_path / f"{name}{day}.zip", folder.format(name)
        files = {f"{own}/{name}.ipynb": ""}
        if own.startswith("submission"):
            files["submission_metadata.yml"] = f"{own}:\n  :submitters:\n  - :sid: '301'\n"
        with zipfile.ZipFile(path, "w") as archive:
            for file, text in files.items():
                archive.writestr(zipfile.ZipInfo(file, (2031, 3, day, 0, 0, 0)), text)
        return path

    for paths in (
        [download("old", 1), download("new", 1)],
        [download("new", 2), download("old", 1)],
    ):
        (found,) = take_in(tmp_path, *paths)
        assert (ids([found]), own_names(found)) == (["301"], ["new.ipynb"])


def test_attempts_in_doubt_are_flagged(tmp_path):
    (found,) = take_in(tmp_path, [BRIGHT("30 août 2031 9h07", "a"), BRIGHT("1 déc 2031 9h07", "b")])
    assert (sorted(own_names(found)), len(found.doubts)) == (["a.ipynb", "b.ipynb"], 1)
    (found,) = take_in(tmp_path, ["ana_41_901_a.ipynb"], ["ana_41_902_notes.pdf"])
    assert (own_names(found), len(found.doubts)) == (["a.ipynb"], 1)


@pytest.mark.parametrize(("name", "gradebook"), [("41.ipynb", None), ("iquill.ipynb", CANVAS)])
def test_an_emailed_file_replaces_that_students(tmp_path, name, gradebook):
    download = ["quillimara_41_901_a.ipynb", "wrendi_44_902_a.ipynb"]
    beside = take_in(tmp_path / "in", name, download, gradebook=gradebook)
    (tmp_path / "in/g.csv").unlink(missing_ok=True)
    for found in (beside, take_in(tmp_path, tmp_path / "in", gradebook=gradebook)):
        assert ids(found) == ["41", "44"]
        assert own_names(found[0]) == [name]
        assert name in found[0].doubts[0]


@pytest.mark.parametrize(
    ("usual", "status", "late", "overdue", "flagged"),
    [
        (
            "Submitted for grading",
            "{} - 2 days 3 hours late - Graded",
            True,
            timedelta(2, hours=3),
            False,
        ),
        (
            "Submitted for grading",
            "{} - Extension granted until: 7 March 2031, 5:00 PM",
            False,
            None,
            False,
        ),
        ("Submitted for grading", "Draft (not submitted)", False, None, True),
        ("Submitted for grading", "Reopened", False, None, True),
        (
            "Zur Bewertung abgegeben",
            "{} - 1 Tag 5 Stunden zu spät",
            True,
            timedelta(1, hours=5),
            False,
        ),
        ("Zur Bewertung abgegeben", "Entwurf (nicht abgegeben)", False, None, True),
        (
            "Remis pour évaluation",
            "{} - En retard de 5 min 3 s",
            True,
            timedelta(seconds=303),
            False,
        ),
        (
            "Enviado para calificar",
            "{} - 3 días 1 hora después",
            True,
            timedelta(3, hours=1),
            False,
        ),
        ("評定のために提出済み", "{} - 2 日 3 時間 遅く提出", True, timedelta(2, hours=3), False),
        ("Đã nộp để chấm điểm", "{} - trễ 2 ngày", True, None, False),
    ],
)
def test_moodles_status_in_any_language(tmp_path, usual, status, late, overdue, flagged):
    worksheet = "一,二,三,四,五,六\n" + "".join(
        f'P {n},Ana,a{n}@example.edu,"{text}",,20\n'
        for n, text in enumerate([status.format(usual), usual], 1)
    )
    files = [f"Ana_{n}_assignsubmission_file/a.ipynb" for n in (1, 2)]
    first, second = take_in(tmp_path, files, gradebook=worksheet)
    assert (first.late, first.overdue, bool(first.doubts)) == (late, overdue, flagged)
    assert (second.late, second.doubts) == (False, [])


def test_a_file_emailed_after_moodles_due_date_is_late(tmp_path):
    worksheet = (
        "Identifier,Full name,Email address,Status,Grade,Maximum grade\n"
        "Participant 1,Ana,ana@example.edu,Submitted for grading,,20\n"
        "Participant 2,Bo,bo@example.edu,No submission - Assignment is overdue by: 9 days,,20\n"
    )
    download = ["Ana_1_assignsubmission_file/a.ipynb"]
    _, emailed = take_in(tmp_path, download, "bo.ipynb", gradebook=worksheet)
    assert (emailed.late, emailed.overdue, emailed.doubts) == (True, None, [])


@pytest.mark.parametrize(
    ("results", "late", "overdue"),
    [
        ("{extra_data: {overdue_seconds: 90000.5}}", True, timedelta(seconds=90000.5)),
        ("{extra_data: {overdue_seconds: 0}, tests: []}", False, None),
        ("{extra_data: , tests: [{name: Late penalty}]}", True, None),
        ("", False, None),
    ],
)
def test_lateness_in_gradescopes_export(tmp_path, results, late, overdue):
    index = f"submission_1:\n  :submitters:\n  - :sid: '7'\n  :results: {results}\n"
    (found,) = take_in(tmp_path, {"submission_metadata.yml": index, "submission_1/a.ipynb": ""})
    assert (found.late, found.overdue) == (late, overdue)


def test_a_second_download_notes_only_who_handed_in_again(tmp_path):
    first = ["ana_41_901_a.ipynb", "bo_42_902_a.ipynb"]
    ana, bo = take_in(tmp_path, first, [first[0], "bo_42_903_a.ipynb"])
    assert (ana.notes, len(bo.notes)) == ([], 1)


def test_a_groups_later_attempt_may_be_filed_under_another_member(tmp_path):
    book = (
        CANVAS.replace("Section", "Group")
        .replace("iquill,A", "iquill,Owls")
        .replace("bo,A", "bo,Owls")
    )
    (found,) = take_in(tmp_path, ["owls_41_901_a.ipynb"], ["owls_42_902_b.ipynb"], gradebook=book)
    assert (ids([found]), own_names(found), found.doubts) == (["41", "42"], ["b.ipynb"], [])
