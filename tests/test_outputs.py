"""The output folder, the pages in a real browser, and what an interruption leaves behind."""

import errno
import json
import os
import signal
import subprocess
import sys
import time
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
from linreg_kit.outputs.writer import file_names

ATTACK = "<img src=x onerror=document.title='run'>"


@pytest.fixture
def graded(tmp_path):
    """A class of three in `in`, graded into `out`."""
    rude = kit.notebook(**kit.at_start("gradient_descent", f"raise ValueError({ATTACK!r})"))
    kit.save(tmp_path / "in/=SUM(A1).ipynb", kit.notebook(**kit.sample("mse-half-loop")))
    kit.save(tmp_path / f"in/{ATTACK}.ipynb", json.dumps(rude).replace(PLACEHOLDER, ATTACK))
    kit.save(tmp_path / "in/ana.ipynb", kit.notebook())
    return linreg_kit.grade(tmp_path / "in", tmp_path / "out", jobs=1)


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
    assert ATTACK in page.text_content("details td.text")
    assert page.locator("img").count() == 0
    page.locator("#students").get_by_role("link", name=ATTACK).click()
    assert ATTACK in page.inner_text(".note")
    assert (page.locator("img").count(), page.title()) == (0, "Linear regression: feedback")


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
