"""How rows reach marks.csv, and what they and the late policy make of a grade."""

import csv
import io
from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

import kit
from linreg_kit import KitError, QuestionResult, Result
from linreg_kit.course.settings import LatePolicy
from linreg_kit.grading.final import finalised, maxima
from linreg_kit.grading.record import Memory, Record
from linreg_kit.intake.written import WrittenAnswer
from linreg_kit.outputs.tables import as_typed, to_csv

SETTINGS = structs.replace(kit.COURSE.settings, written={"1": 3}, late_policy=LatePolicy(10, 60))
FROM_PAGE = "student,question,score,comment,work,version,edits\n"


def work(student, answer="Zoë’s answer", code="pass"):  # noqa: RUF001
    questions = [QuestionResult(q, p, p, "", None, "", code, []) for q, p in kit.POINTS.items()]
    written = [WrittenAnswer("1", "Why?", answer), WrittenAnswer("2", "How?", "=1+1")]
    return Result("graded", student, "", "", False, 100, questions, written, code)


@pytest.fixture
def run(tmp_path):
    """Do with ready-made results what `grade` does, with each keyword as a file of marks."""
    memory = Memory()

    def run(*results, overdue=None, points=3, header="student,question,score\n", **files):
        settings = structs.replace(SETTINGS, written={"1": points})
        results = results or (work("007"), work("bo"))
        record = Record(maxima(settings, ["1", "2"]), [one.student for one in results], memory)
        paths = [kit.save(tmp_path / f"{name}.csv", header + rows) for name, rows in files.items()]
        record.read(tmp_path, paths, [("sis-1", "007"), ("7", "bo")])
        final = [finalised(settings, one, record.marks_on(one), overdue) for one in results]
        kit.save(tmp_path / "marks.csv", record.to_csv())
        return final[0]

    run()
    return run


@pytest.fixture
def edit(tmp_path):
    """Change the first row of marks.csv, and save it as a spreadsheet would."""

    def edit(encoding="utf-8-sig", delimiter=",", to="marks.csv", **cells):
        rows = kit.read_csv(tmp_path / "marks.csv")
        rows[0] |= cells
        text = io.StringIO()
        writer = csv.DictWriter(text, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows({**row, "student": row["student"].lstrip("0")} for row in rows)
        kit.save(tmp_path / to, text.getvalue().encode(encoding, "replace"))
        return text.getvalue()

    return edit


def test_a_total_is_provisional_until_it_is_marked_or_set(run):
    assert (run().status, run().provisional, run().total) == ("unmarked", True, 100)
    result = run(a="007,written_1,2.5\n007,predict,4")
    assert (result.status, result.provisional, result.total) == ("graded", False, 96.5)
    result = run(Result("unreadable", "cy"), b="cy,total,50")
    assert (result.status, result.provisional, result.total) == ("graded", False, 50)


def test_the_same_command_again_undoes_no_later_edit(run, edit):
    run(a="007,written_1,1")
    edit(score="2")
    assert run(a="007,written_1,1").total == 102
    assert run(a="007,written_1,1\nbo,written_1,0").total == 102
    assert run(b="007,written_1,3").total == 103
    assert run(a="007,written_1,1").total == 103
    assert [run(a=f"007,written_1,{score}").total for score in (0, 1)] == [100, 101]
    edit(score="")
    assert run(a="007,written_1,1").status == "unmarked"


def test_a_file_under_a_new_name_undoes_no_later_edit(run, edit):
    run(a="007,written_1,1")
    edit(score="2")
    assert [run(resent="007,written_1,1\n007,predict,0").total for _ in range(2)] == [92, 92]
    assert run(resent="007,written_1,3").total == 93


def test_a_mark_survives_runs_without_its_student(run):
    run(a="007,written_1,1\n007,predict,0")
    run(work("bo"))
    assert run(Result("missing", "007")).total is None
    assert (run().total, run().status) == (91, "graded")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a": "bo,written_1,1", "b": "\nbo,written_1,2"}, r"a.csv, row 2 .* gives 1, but .*b.csv"),
        ({"a": "bo,total,1\nbo,total,2"}, r"row 2 .* but .*row 3"),
        ({"a": "bo,total,1\ncy,total,2"}, r'row 3 \(cy, total\): no student has the id "cy"'),
        ({"a": "cy,total,1\n1.23457E+15,total,2"}, r"(?s)row 2.*row 3.*spreadsheet has shortened"),
        ({"a": "bo,written1,1"}, 'Did you mean "written_1"'),
        ({"a": "bo,written_1,4"}, "from 0 to 3"),
        ({"a": "bo,total,104"}, "from 0 to 103"),
        ({"a": "bo,written_2,1"}, "it has no points"),
        ({"a": "bo,written_1,2,5"}, "no heading"),
        *(({"a": f"bo,total,{bad}"}, "must be a number") for bad in ("-1", "nan", "2/3", "50%")),
    ],
)
def test_a_doubtful_row_stops_the_run_and_is_named(run, files, message):
    with pytest.raises(KitError, match=message):
        run(**files)


def test_a_mark_on_changed_work_is_for_review_until_it_is_confirmed(run, edit):
    run(a="007,written_1,2")
    assert run(work("007", code="new")).status == "graded"
    for _ in range(2):
        result = run(work("007", "Another answer"), a="007,written_1,2")
        assert (result.status, result.provisional, result.total) == ("review", True, 102)
    assert run().status == "graded"
    run(work("007", "Another answer"))
    edit(earlier_work="")
    assert run(work("007", "Another answer")).status == "graded"
    assert run(work("007", "Another answer", "new"), b="007,predict,1").status == "review"


@pytest.mark.parametrize(
    ("encoding", "delimiter"), [("utf-8-sig", ","), ("cp1252", ";"), ("utf-16", "\t")]
)
def test_a_file_saved_by_excel_loses_nothing(run, edit, encoding, delimiter):
    comment = '- très "bien", 好;=x\nnext line'
    edit(score="1", comment=comment)
    run()
    edit(encoding, delimiter, score="2,5")
    result = run()
    assert (result.total, result.written_answers[0].comment) == (102.5, comment)
    edit("cp1252", comment="café")
    with pytest.raises(KitError, match="CSV UTF-8"):
        run()


def test_a_copy_of_the_record_brings_only_its_edits_and_overwrites_nobody(run, edit):
    run(a="007,written_1,1")
    untouched, changed = edit(to="unused"), edit(to="unused", score="0")
    edit(score="2")
    assert run(header="", copy=untouched).total == 102
    with pytest.raises(KitError, match=r"gives 0, but .*marks.csv"):
        run(header="", copy=changed)


def test_a_record_that_was_moved_away_brings_all_of_its_marks_back(run, edit, tmp_path):
    run(a="007,written_1,1\n007,predict,0")
    moved = edit(to="unused")
    (tmp_path / "marks.csv").unlink()
    with pytest.raises(KitError, match="give a copy with --marks"):
        run()
    result = run(work("007", "Another answer"), work("bo"), header="", moved=moved)
    assert (result.total, result.status) == (91, "review")
    edit(score="")
    assert run(header="", moved=moved).total == 90


def test_the_pages_rows_replace_only_what_their_marker_saw(run, edit, tmp_path):
    row = kit.read_csv(tmp_path / "marks.csv")[0]

    def saved(score, edits):
        return f"007,written_1,{score},,{row['work']},{row['version']},{edits}"

    first, second = saved(1, "edit-1"), saved(2, "edit-1 edit-2")
    assert run(header=FROM_PAGE, b=second, a=first).total == 102
    with pytest.raises(KitError, match=r"gives 3, but .* gives 2"):
        run(header=FROM_PAGE, other=saved(3, "edit-3"))
    edit(score="0")
    assert run(header=FROM_PAGE, renamed=second).total == 100


def test_the_late_policy_needs_the_days(run):
    late = replace(work("007"), late=True)
    result = run(late, a="007,written_1,0")
    assert (result.status, result.provisional, result.total) == ("review", True, 100)
    overdue = [timedelta(minutes=59), timedelta(days=1, minutes=61), timedelta(days=30)]
    assert [run(late, overdue=time).total for time in overdue] == [100, 80, 0]
    assert [run(late, b=f"007,days_late,{days}").total for days in (2, 0.5, 0)] == [80, 90, 100]
    assert run(late, b="007,days_late,2\n007,total,95").total == 95


def test_a_late_file_and_its_days_may_arrive_together(run):
    run(a="007,written_1,0")
    assert run(work("007", code="new"), b="007,days_late,1").status == "graded"
    assert run(work("007", code="newer"), b="007,days_late,1").status == "review"


@given(st.text('=+-@; a\t,"\n'))
def test_text_runs_as_no_formula_and_comes_back(text):
    ((cell, _),) = csv.reader(io.StringIO(to_csv([[text, ""]]).decode(), newline=""))
    assert not any(part.startswith(tuple("=+-@")) for part in cell.lstrip(" ").split(";"))
    assert as_typed(cell) == text


def test_a_lost_record_stops_the_run_unless_it_is_emptied_on_purpose(run, tmp_path):
    assert run(ana="007,total,92\n").total == 92
    (tmp_path / "marks.csv").unlink()
    for files in ({}, {"bo": "bo,total,5\n"}):
        with pytest.raises(KitError, match="held marks and is gone"):
            run(**files)
    kit.save(tmp_path / "marks.csv", "student,question,score\n")
    assert run().total == 100


@pytest.mark.parametrize("points", [2, 10])
def test_a_score_is_held_back_when_its_points_change(run, edit, points):
    run(a="007,written_1,3\nbo,written_1,0")
    for _ in range(2):
        result = run(points=points)
        assert (result.status, result.provisional, result.total) == ("review", True, 103)
    assert "Not final" in result.adjustments
    assert run(work("bo"), points=points).status == "graded"
    run(points=points)
    edit(score="2", out_of="")
    assert (run(points=points).status, run(points=points).total) == ("graded", 102)
    assert run(points=4).status == "review"
    edit(out_of="")
    assert run(points=4).status == "graded"


def test_a_score_is_out_of_the_points_that_its_row_showed(run, edit):
    edit(score="3")
    assert run(points=10).status == "review"
    edit(score="8")
    assert (run(points=10).status, run(points=10).total) == ("graded", 108)


def test_headings_may_be_typed_as_words(run):
    assert run(header="Student,Question,Score,Out of\n", a="007,written_1,2,5").status == "review"


def test_another_id_counts_only_where_no_students_own_fits(run):
    assert run(a="SIS-1,written_1,1\n7,predict,0").total == 91


def test_every_disagreement_is_named_in_one_run(run):
    with pytest.raises(KitError, match=r"(?s)2 pairs.*007, total.*bo, total"):
        run(a="007,total,1\nbo,total,1", b="007,total,2\nbo,total,2")
