"""What users stored in format 1 still works.

format_1.tar.xz was made at commit 868d5e0, and must never be made again: `course` by `init` and
`build`, `class` from its released notebook, and `graded` by `grade`. Only the two zips and the
housing table, which the repository has, were left out.
"""

import shutil
import sys
import zipfile

import pytest

import kit
import linreg_kit
from linreg_kit.course.migration import FORMAT_1, KIT_FILES, with_kit_files
from linreg_kit.course.trees import read_tree


def original(name):
    return (FORMAT_1 / f"{name}.old").read_text(encoding="utf-8")


def carried(name, text):
    audience, file = name.split("/", 1)
    return with_kit_files(audience, {file: text.encode()})[file].decode()


def current(name):
    return (KIT_FILES / name).read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    root = tmp_path_factory.mktemp("format_1")
    shutil.unpack_archive(kit.ROOT / "tests/format_1.tar.xz", root)
    for folder in ("data", "assignment/data"):
        shutil.copy(kit.ROOT / "data/california_housing.csv", root / "course" / folder)
    return root


def test_it_builds_with_the_kits_fixes_and_its_own_edits(old, tmp_path):
    course = shutil.copytree(old / "course", tmp_path / "course")
    edits = {
        "gradescope/requirements.txt": "seaborn==0.13.2",
        "gradescope/setup.sh": "apt-get install -y graphviz",
        "student/requirements.txt": "seaborn",
    }
    for name, line in edits.items():
        kit.save(course / "autograder" / name, f"{original(name)}{line}\n")
    before = read_tree(course / "autograder")
    release = linreg_kit.build(course=course)
    assert read_tree(course / "autograder") == before
    zipfile.ZipFile(release.autograder_zip).extractall(tmp_path / "gradescope")
    zipfile.ZipFile(release.student_zip).extractall(tmp_path / "student")
    for name, line in edits.items():
        assert (tmp_path / name).read_text(encoding="utf-8") == f"{current(name)}{line}\n"
    for name in ("gradescope/run_autograder", "student/linreg_lab/checking.py"):
        assert (tmp_path / name).read_text(encoding="utf-8") == current(name)
    self_test = [sys.executable, "-m", "linreg_kit.gradescope", "--self-test"]
    assert "full marks" in kit.run(*self_test, cwd=tmp_path / "gradescope/files").stdout


def test_its_output_folder_is_regraded_and_nothing_is_lost(old, tmp_path):
    out = shutil.copytree(old / "graded", tmp_path / "graded")
    before = read_tree(out)
    grades = linreg_kit.grade(
        [old / "class"], out, course=old / "course", gradebook=old / "gradebook.csv"
    )
    for column in ("student", *kit.POINTS, "total", "status"):
        now, then = (kit.read_csv(folder / "grades.csv") for folder in (out, old / "graded"))
        assert [row[column] for row in now] == [row[column] for row in then]
    uploaded = {row["ID"]: row["Linear regression (1)"] for row in kit.read_csv(out / "upload.csv")}
    assert [uploaded[student] for student in ("1001", "1002", "1003")] == ["20.00", "18.00", "0.00"]
    assert grades.results[0].written_answers[0].answer == "The steps overshoot."
    assert {*before.values()} <= {*read_tree(out).values()}


def test_its_notebooks_get_the_same_marks_from_todays_course(old):
    results = linreg_kit.grade([old / "class"], course=kit.ROOT).results
    assert [(r.total, r.status) for r in results] == [(total, "graded") for total in (100, 90, 0)]


@pytest.mark.parametrize("file", read_tree(FORMAT_1))
def test_an_unedited_copy_gives_way_even_if_saved_on_windows(old, file):
    name = file.removesuffix(".old")
    stored = (old / "course/autograder" / name).read_text(encoding="utf-8")
    assert carried(name, "\ufeff" + stored.replace("\n", "\r\n")) == current(name)


def test_edited_requirements_replace_and_drop_the_kits_lines():
    name = "gradescope/requirements.txt"
    pins = carried(name, original(name).replace("scikit-learn==1.7.2", "Scikit_Learn==1.6.1"))
    kept = [line for line in current(name).splitlines() if "scikit" not in line]
    assert pins.splitlines() == [*kept, "Scikit_Learn==1.6.1"]
    name = "student/requirements.txt"
    line = "jupyterlab>=4\n"
    assert carried(name, original(name).replace(line, "")) == current(name).replace(line, "")


@pytest.mark.parametrize("name", ["student/requirements.txt", "gradescope/requirements.txt"])
def test_a_new_course_lists_only_what_it_adds(name):
    assert carried(name, "seaborn\n") == f"{current(name)}seaborn\n"


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("setup.sh", "libseccomp2\n", "libseccomp2 \\\n    graphviz\n"),
        ("setup.sh", "apt-get update\n", "apt-get update\nadd-apt-repository x\napt-get update\n"),
        (
            "setup.sh",
            '/requirements.txt"\n',
            '/requirements.txt"\n"$environment/bin/pip" install x\n',
        ),
        ("run_autograder", "set -u\n", "set -u\nexport TZ=UTC\n"),
    ],
)
def test_an_edit_to_a_script_is_repeated_in_the_kits(name, before, after):
    name = f"gradescope/{name}"

    def commands(text):
        return [line for line in text.splitlines() if line and not line.startswith("# ")]

    script = carried(name, original(name).replace(before, after))
    assert (
        commands(script)
        == commands(current(name).replace(before, after))
        != commands(current(name))
    )


def test_an_edit_that_cannot_be_repeated_keeps_the_file_and_says_so(caplog):
    name = "student/linreg_lab/checking.py"
    edited = original(name).replace("Waiting for", "En attente de")
    assert carried(name, edited) == edited
    assert f"autograder/{name} is used as it is" in caplog.text
