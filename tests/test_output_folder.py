"""The output folder: regrading, other people's files, and what an interruption leaves behind."""

import errno
import json
import os
import shutil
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
from linreg_kit.course.trees import read_tree
from linreg_kit.outputs.folder import MANIFEST, open_folder
from linreg_kit.outputs.writer import file_names


@pytest.fixture(scope="module")
def graded_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    for student in ("ana", "bo", "cy"):
        kit.save(folder / f"in/{student}.ipynb", kit.notebook())
    linreg_kit.grade(folder / "in", folder / "out", jobs=1)
    return folder


@pytest.fixture
def graded(graded_once, tmp_path):
    """A class of three in `in`, graded into `out`."""
    shutil.copytree(graded_once, tmp_path, dirs_exist_ok=True)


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
