"""The output folder, the pages in a real browser, and what an interruption leaves behind."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from itertools import groupby, zip_longest
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kit
import linreg_kit
from linreg_kit import KitError
from linreg_kit.course.lesson import PLACEHOLDER
from linreg_kit.course.trees import read_tree
from linreg_kit.grading.results import QuestionResult, Result
from linreg_kit.intake.written import WrittenAnswer
from linreg_kit.outputs.alike import like_with_like
from linreg_kit.outputs.folder import MANIFEST, open_folder
from linreg_kit.outputs.pages import report_page
from linreg_kit.outputs.writer import file_names

ATTACK = "<img src=x onerror=document.title='run'>"
SCRIPT = "</script><script>document.title='run'</script><!--"


@pytest.fixture(scope="module")
def graded_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    rude = kit.notebook(**kit.at_start("gradient_descent", f"raise ValueError({ATTACK!r})"))
    kit.save(folder / "in/=SUM(A1).ipynb", kit.notebook(**kit.sample("mse-half-loop")))
    kit.save(folder / f"in/{ATTACK}.ipynb", json.dumps(rude).replace(PLACEHOLDER, SCRIPT))
    kit.save(folder / "in/ana.ipynb", kit.notebook())
    return folder, linreg_kit.grade(folder / "in", folder / "out", jobs=1)


@pytest.fixture
def graded(graded_once, tmp_path):
    """A class of three in `in`, graded into `out`."""
    folder, grades = graded_once
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    return grades


def test_the_table_the_json_and_the_dataframe_agree(graded, tmp_path):
    rows = kit.read_csv(tmp_path / "out/grades.csv")
    assert list(rows[0]) == [
        "student",
        "name",
        "file",
        *kit.POINTS,
        "total",
        "status",
        "late",
        "notes",
    ]
    assert (
        [float(row["total"]) for row in rows]
        == graded.to_dataframe()["total"].tolist()
        == [75, 90, 100]
    )
    assert (rows[1]["student"], rows[1]["file"]) == ("'=SUM(A1)", "'=SUM(A1).ipynb")
    (path,) = (tmp_path / "out/results").glob("_SUM*.json")
    tests = json.loads(path.read_bytes())["tests"]
    assert [test["extra_data"]["mistake"] for test in tests[1:3]] == [None, "half-mse"]


def test_feedback_holds_the_students_own_code_only(tmp_path):
    kit.save(
        tmp_path / "in/ana.ipynb",
        kit.notebook(**{**dict.fromkeys(kit.POINTS), **kit.sample("mse-rmse")}),
    )
    kit.save(tmp_path / "in/bo.ipynb", kit.notebook())
    linreg_kit.grade(tmp_path / "in", tmp_path / "out")
    text = (tmp_path / "out/feedback/ana.html").read_text(encoding="utf-8")
    assert "math.sqrt(sq.mean())" in text
    assert not any(
        private in text
        for private in ("X @ w", "bo.ipynb", "question.check", "https:", "question.mistake")
    )


def test_the_report_sorts_and_keeps_text_as_text(graded, tmp_path, page):
    page.goto((tmp_path / "out/report.html").as_uri())
    totals = page.locator("#students tbody strong")
    page.get_by_role("button", name="Total").click()
    assert totals.all_inner_texts() == ["75", "90", "100"]
    page.get_by_role("button", name="Total").click()
    assert totals.all_inner_texts() == ["100", "90", "75"]
    assert "half-mse" in page.inner_text("#mistakes")
    assert page.locator("img").count() == 0
    page.locator("#students").get_by_role("link", name=ATTACK).click()
    assert ATTACK in page.inner_text(".note")
    assert (page.locator("img").count(), page.title()) == (0, "Linear regression: feedback")
    page.goto((tmp_path / "out/marking.html").as_uri())
    page.fill("#find", "onerror")
    page.click("#names")
    assert ATTACK in page.inner_text("#who")
    assert page.inner_text("#answer") == SCRIPT
    assert (page.locator("img").count(), page.title()) == (0, "Linear regression: marking")


@given(
    st.sets(st.text(st.characters(codec="utf-8")) | st.sampled_from(["a", "A", "..", "a/b", "CON"]))
)
def test_file_names_are_safe_and_distinct(students):
    names = file_names(students).values()
    assert len({name.casefold() for name in names}) == len(students)
    assert all(
        Path(f"{name}.json").name == f"{name}.json" and len(name.encode()) < 250 for name in names
    )


def test_regrading_keeps_other_files_and_shelves_what_it_does_not_replace(graded, tmp_path):
    out, inputs = tmp_path / "out", read_tree(tmp_path / "in")
    before = read_tree(out)
    linreg_kit.grade(tmp_path / "in", out)
    assert read_tree(out) == before
    kit.save(out / "results/mine.txt", "keep")
    linreg_kit.grade(tmp_path / "in/ana.ipynb", out)
    assert sorted(path.name for path in (out / "results").iterdir()) == ["ana.json", "mine.txt"]
    assert (out / "superseded/1/grades.csv").read_bytes() == before["grades.csv"]
    assert len(list((out / "superseded/1/feedback").iterdir())) == 2
    assert read_tree(tmp_path / "in") == inputs


def test_an_edited_table_is_kept(graded, tmp_path):
    kit.save(tmp_path / "out/grades.csv", "with my marks")
    shelf = linreg_kit.grade(tmp_path / "in", tmp_path / "out").superseded
    assert read_tree(shelf) == {"grades.csv": b"with my marks"}


def test_output_inside_the_input_is_not_graded_next_time(tmp_path):
    kit.save(tmp_path / "ana.ipynb", kit.notebook())
    for out in (tmp_path / "graded", tmp_path / "graded"):
        assert [result.student for result in linreg_kit.grade(tmp_path, out).results] == ["ana"]


def test_somebody_elses_file_is_not_overwritten(tmp_path):
    kit.save(tmp_path / "out/grades.csv", "mine")
    with pytest.raises(KitError, match="not written by linreg-kit"):
        linreg_kit.grade(kit.save(tmp_path / "a.ipynb", kit.notebook()), tmp_path / "out")
    assert read_tree(tmp_path / "out") == {"grades.csv": b"mine"}


def test_a_full_disk_leaves_earlier_results_whole(graded, tmp_path, monkeypatch):
    before, write = read_tree(tmp_path / "out"), Path.write_bytes
    kit.save(tmp_path / "in/ana.ipynb", kit.blank())

    def fill_up(path, data):
        write(path, data[:100] if path.name == "report.html" else data)
        if path.name == "report.html":
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    with pytest.raises(OSError, match="No space"):
        linreg_kit.grade(tmp_path / "in", tmp_path / "out")
    assert read_tree(tmp_path / "out") == before
    assert not list((tmp_path / "out").glob(".linreg-kit-staging*"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_the_commit_waits_for_its_end(tmp_path, monkeypatch, number):
    def commit(files):
        with open_folder(tmp_path, [], 100) as folder:
            for name, content in files.items():
                folder.write(name, content)
            folder.commit()

    def signalling(source, target, move=os.replace):
        move(source, target)
        if source != target:
            signal.raise_signal(number)

    commit({"a": b"1", "b": b"1", "dropped": b"1"})
    monkeypatch.setattr(os, "replace", signalling)
    handler = signal.signal(number, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        commit({"a": b"2", "b": b"2"})
    signal.signal(number, handler)
    shelved = {f"superseded/1/{name}": b"1" for name in ("a", "b", "dropped")}
    assert read_tree(tmp_path) == {"a": b"2", "b": b"2", **shelved}
    assert json.loads((tmp_path / MANIFEST).read_bytes())["files"] == ["a", "b"]


def test_a_second_run_into_the_folder_is_refused(tmp_path):
    path = kit.save(tmp_path / "ana.ipynb", kit.notebook())
    with open_folder(tmp_path / "out", [], 100):
        second = kit.cli("grade", path, "--out", tmp_path / "out", check=False)
    assert (second.returncode, "Another run is writing" in second.stderr) == (1, True)


def test_marks_saved_during_a_run_are_not_overwritten(tmp_path):
    with open_folder(tmp_path, [], 100) as folder:
        folder.write("marks.csv", b"as it was read")
        kit.save(tmp_path / "marks.csv", "just saved")
        with pytest.raises(KitError, match="edited during this run"):
            folder.commit()
    assert read_tree(tmp_path) == {"marks.csv": b"just saved"}


def test_the_report_says_whom_to_look_at_and_what_to_reteach(tmp_path, page):
    def result(student, *mistakes, answer="", total=50):
        questions = [
            QuestionResult(name, 0 if one else points, points, one or "", one, "", "", [])
            for (name, points), one in zip_longest(kit.POINTS.items(), mistakes)
        ]
        written = [WrittenAnswer("1", "Why?", answer)]
        return Result("graded", student, "", student, False, total, questions, written)

    essay = " ".join(f"word{number}" for number in range(40))
    results = [
        result("slow", "time-limit", answer=essay),
        result("banned", "banned-library", answer=essay.replace("word20", "other")),
        result("nothing", total=0, answer="Too big."),
        result("twice" + "x" * 500, "no-return", "no-return", answer="Too big."),
        result("once", None, "no-return", answer=" ".join(essay.split()[::-1])),
        *(result(f"rare{number}", f"slip-{number}") for number in range(30)),
    ]
    names = file_names(one.student for one in results)
    report = report_page(kit.COURSE.settings, results, names, "none")
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(kit.save(tmp_path / "report.html", report).as_uri())
    assert page.locator("#attention a").all_inner_texts() == ["banned", "slow", "nothing"]
    assert page.locator("#attention code").all_inner_texts() == ["predict", "predict"]
    rows = page.locator("#mistakes tbody tr")
    assert (rows.count(), rows.first.locator("a").count()) == (33, 2)
    assert page.locator(".copies a").all_text_contents() == ["slow", "banned"]
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_like_answers_come_together():
    topics = ["the scale of population", "rate was too big", "no idea at all"]
    texts = [f"{topics[number % 3]} {number}" for number in range(30)]
    order = like_with_like(texts)
    assert sorted(order) == list(range(30))
    assert len(list(groupby(position % 3 for position in order))) == 3


@pytest.mark.parametrize(
    ("send", "number"),
    [
        (os.killpg, signal.SIGINT),
        (os.kill, signal.SIGTERM),
        (os.kill, signal.SIGKILL),
        (os.killpg, signal.SIGKILL),
    ],
)
def test_an_interruption_leaves_earlier_results_and_no_process(graded, tmp_path, send, number):
    before = read_tree(tmp_path / "out")
    for name in ("x", "y"):
        hang = kit.at_start("predict", "open('spinning', 'w')\nwhile True: pass")
        kit.save(tmp_path / f"in/{name}.ipynb", kit.notebook(**hang))
    (tmp_path / "temp").mkdir()
    command = [sys.executable, "-m", "linreg_kit", "grade", "in", "--out", "out", "--jobs", "2"]
    variables = kit.environment(TMPDIR=str(tmp_path / "temp"))
    # In a shell's background job, Ctrl-C is ignored, and the grader would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, cwd=tmp_path, env=variables, start_new_session=True) as grader:
        while not any("spinning" in files for _, _, files in os.walk(tmp_path / "temp")):
            assert grader.poll() is None
            time.sleep(0.02)
        family = psutil.Process(grader.pid).children(recursive=True)
        send(grader.pid, number)
    deadline = time.monotonic() + 8
    while (alive := list(filter(is_alive, family))) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not alive
    assert read_tree(tmp_path / "out") == before
    assert not list((tmp_path / "temp").iterdir())


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_one_file_prints_its_feedback_without_control_characters(tmp_path):
    slip = "def predict(X, w, b):  # \x1b[2J\n    return X @ w"
    printed = kit.cli(
        "grade", kit.save(tmp_path / "ana.ipynb", kit.notebook(predict=slip)), cwd=tmp_path
    ).stdout
    assert "Course: the packaged course" in printed
    assert "ana: 90 / 100" in printed
    assert "off by `b`" in " ".join(printed.split())
    assert "\x1b" not in printed
