"""The build: its figures, its reproducibility and its refusals."""

import hashlib
import json
import os
import shutil
import zipfile

import nbformat
import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

import kit
import linreg_kit
from linreg_kit import KitError
from linreg_kit.course import generated
from linreg_kit.course.folder import open_course
from linreg_kit.course.trees import read_tree
from linreg_kit.release import kernel

FIGURES = json.loads((kit.ROOT / "solutions/results.json").read_bytes())


def test_the_data_and_split_are_the_published_ones():
    table = (kit.ROOT / "data/california_housing.csv").read_bytes()
    assert hashlib.sha256(table).hexdigest().startswith("6c0573ec35c926d6fab1225b6ff5d3ee")
    order = np.loadtxt(kit.ROOT / "data/shuffled_rows.txt", dtype=int)
    assert order[:3].tolist() == [11877, 19473, 2405]
    assert sorted(order) == list(range(20640))
    assert FIGURES["rows"] == {"train": 16512, "test": 4128}


@pytest.mark.parametrize("method", ["normal_equation", "scikit_learn"])
def test_the_exact_fits_give_the_published_figures(method):
    fit = FIGURES[method]
    published = {
        "MedInc": 0.43945,
        "AveRooms": -0.10584,
        "AveBedrms": 0.64899,
        "Latitude": -0.42289,
        "Longitude": -0.43537,
    }
    assert {name: fit["weights"][name] for name in published} == pytest.approx(published, abs=6e-6)
    assert fit["intercept"] == pytest.approx(-36.99967, abs=5e-5)
    assert (fit["test_r2"], fit["test_mse"]) == pytest.approx((0.58505, 0.52842), abs=6e-6)


def test_descent_and_the_largest_prediction_give_the_published_figures():
    assert FIGURES["gradient_descent"]["test_r2"] == pytest.approx(0.58504, abs=6e-6)
    assert FIGURES["gradient_descent"]["largest_stable_lr"] == pytest.approx(0.49, abs=0.005)
    assert FIGURES["normal_equation"]["largest_test_prediction"] == pytest.approx(7.172, abs=5e-4)


def test_the_reference_agrees_with_live_scikit_learn_and_the_miniature():
    with kit.COURSE.importable():
        import real_data
        import reference
    w, _ = reference.normal_equation(real_data.X_train, real_data.y_train)
    assert w == pytest.approx(
        LinearRegression().fit(real_data.X_train, real_data.y_train).coef_, abs=1e-10
    )
    data = real_data.Z_train, real_data.y_train
    paths = [reference.gradient_descent(*d, 0.4, 30)[0] for d in (data, real_data.miniature(*data))]
    assert paths[0] == pytest.approx(paths[1], abs=1e-12)


@pytest.mark.parametrize("separator", ",;\t")
def test_the_table_is_read_as_a_spreadsheet_saves_it(course, separator):
    rows = ['"","MedHouseVal","size"', "0,1.5,2", ",,", '1,"3",4', "  "]
    kit.save(course.root / CSV, "\ufeff" + "\r\n".join(rows).replace(",", separator))
    with open_course(course.root).importable():
        from linreg_lab import datasets
    datasets.table()["size"][:] = 0
    columns = {name: values.tolist() for name, values in datasets.table().items()}
    assert columns == {"size": [2, 4], "MedHouseVal": [1.5, 3]}


def test_the_committed_files_are_not_stale(release):
    built = release.notebook.parents[1]
    for part in ("assignment", "solutions/linear_regression.ipynb", "solutions/results.json"):
        fresh, committed = read_tree(built, part), read_tree(kit.ROOT, part)
        stale = [name for name in fresh | committed if fresh.get(name) != committed.get(name)]
        assert not stale, "run `linreg-kit build`"


def test_a_build_in_another_process_folder_and_locale_has_the_same_bytes(release, tmp_path):
    """The command also runs both notebooks, which must leave no trace in what it writes."""
    kit.cli(
        "build",
        "--out",
        tmp_path,
        cwd=tmp_path,
        LC_ALL="C",
        PYTHONUTF8="0",
        PYTHONCOERCECLOCALE="0",
    )
    assert read_tree(tmp_path) == read_tree(release.notebook.parents[1])


def test_the_release_has_stubs_and_public_cases_only(release):
    notebook = nbformat.read(release.notebook, 4)
    nbformat.validate(notebook)
    stubs = [cell.source for cell in notebook.cells if "is not written yet" in cell.source]
    assert stubs == [kit.COURSE.reference.stub(name) for name in kit.POINTS]
    with zipfile.ZipFile(release.student_zip) as student:
        text = "".join(student.read(name).decode() for name in student.namelist())
    for private in ("hidden=True", "Model answer", "X @ w", "linalg.solve(", "import linreg_kit"):
        assert private not in text
    assert "Model answer" in release.solved_notebook.read_text(encoding="utf-8")


LESSON, PLOTS = "solutions/lesson.md", "autograder/student/linreg_lab/plots.py"
INPUTS, SCRIPT = "autograder/support/inputs.py", "autograder/support/figures.py"
DATASETS, CSV = "autograder/student/linreg_lab/datasets.py", "data/california_housing.csv"


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        (
            "solutions/reference.py",
            "np.mean(residuals**2)",
            "np.sum(residuals**2)",
            "not score 100",
        ),
        ("solutions/reference.py", "in range(n_iters)", "in range(n_iters + 1)", "not score 100"),
        (
            "solutions/reference.py",
            "return X @ w + b",
            "return X @ w + c",
            r"'c' is not defined\n  in solutions/reference.py, line \d+: return X",
        ),
        (
            INPUTS,
            "_public.tiny()",
            "_public.tinny()",
            r"'tinny'\n  in autograder/support/inputs.py, line",
        ),
        (
            INPUTS,
            "_public.tiny()",
            "_public.tiny(]",
            r"SyntaxError.*\n  in autograder/support/inputs.py, line",
        ),
        (
            DATASETS,
            '"california_housing.csv"',
            '"homes.csv"',
            r"data/homes.csv is missing.*\n.*datasets.py",
        ),
        (DATASETS, '"MedHouseVal"', '"price"', "has no column 'price'"),
        (DATASETS, '"MedHouseVal"', '"MedInc"', "NAME in datasets.py still says"),
        (DATASETS, "TEST_SHARE = 0.2", "TEST_SHARE = 0", "0 test rows"),
        (CSV, "8.3252,", ",", "needs a number in every cell"),
        (CSV, "MedInc,", "HouseAge,", "two columns called"),
        ("data/shuffled_rows.txt", "11877\n", "", "Set ROW_ORDER = None"),
        (SCRIPT, "| None = None", "= 0.6", "DESCENT_LR is 0.6.*diverges above 0.493"),
        (SCRIPT, "| None = None", "= 1e-5", "still short of the exact fit"),
        ("otter_config.json", '"title"', '"written": {"4": 2}, "title"', 'written question "4"'),
        (
            LESSON,
            "## Hand in",
            "```python\npredict = lambda X, w, b: b + X.dot(w)\n```",
            "not score 0",
        ),
        (LESSON, "## Hand in", "Try `features @ weights+bias`.", "answer to `predict` would reach"),
        (
            LESSON,
            "## Hand in",
            '```python note="X @ w + b"\n1\n```',
            "answer to `predict` would reach",
        ),
        (LESSON, "## Hand in", "    def gradient(X, y, w, b): ...", "outside its stub"),
        (LESSON, "<% if solved %>", "<% if true %>", "model answer"),
        (LESSON, "<% if solved %>", "<% if solvd %>", r"line \d+: 'solvd' is undefined"),
        (LESSON, 'check("predict")', 'check("predct")', 'Did you mean "predict"'),
        ("autograder/tests/gradient.py", '"grad_w", "grad_b"', '"grad_w",', "name each in"),
        (LESSON, '<< stub("predict") >>', "", "needs one code cell"),
        (PLOTS, "BLUE,", "# np.linalg.solve(A.T @ A, A.T @ t)\nBLUE,", "plots.py"),
        (PLOTS, "BLUE,", "# @test_case(hidden=True)\nBLUE,", "hidden test case"),
        ("autograder/tests/predict.py", "Is it used?", "Try X @ w + b", "selfcheck/examples.json"),
        ("autograder/tests/predict.py", ", hidden=True", "", "exactly one public case"),
    ],
)
def test_a_faulty_course_is_refused_with_the_cause(course, file, old, new, cause):
    course.replace(file, old, new)
    with pytest.raises(KitError, match=cause):
        linreg_kit.build(course=course.root)
    assert not (course.root / "assignment").exists()


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (
            "{}['price']",
            r"(?s)cell 2 of the solved notebook raises KeyError: 'price'.*{}\['price'\]",
        ),
        ("<% if not solved %>\n1 / 0\n<% endif %>", "the blank starter raises ZeroDivisionError"),
    ],
)
def test_a_lesson_that_raises_in_a_kernel_is_refused(course, cell, cause):
    course.configure(questions={"predict": 1})
    kit.save(
        course.root / LESSON, f'```python\n<< stub("predict") >>\n```\n\n```python\n{cell}\n```\n'
    )
    with pytest.raises(KitError, match=cause):
        linreg_kit.build(course=course.root)
    assert not (course.root / "assignment").exists()


def test_a_cell_that_never_ends_is_refused(monkeypatch):
    monkeypatch.setattr(kernel, "CELL_SECONDS", 1)
    with pytest.raises(KitError, match="cell 1 of it runs for more than 1 seconds"):
        kernel.refuse_errors("it", kit.as_bytes(kit.bare("while True: pass")), {})


def test_a_build_stops_at_edits_and_says_where_they_belong(release, course):
    shutil.copytree(release.notebook.parents[1], course.root, dirs_exist_ok=True)
    course.replace("solutions/linear_regression.ipynb", "Legendre", "A.-M. Legendre")
    course.replace("assignment/linreg_lab/plots.py", "#0072b2", "#000000")
    with zipfile.ZipFile(course.root / "release/student.zip", "a") as student:
        student.writestr("syllabus.txt", "Week 1")
    before = read_tree(course.root)
    with pytest.raises(KitError) as refusal:
        linreg_kit.build(course=course.root)
    plots, zipped, solved = str(refusal.value).splitlines()[1:]
    assert plots.endswith(f"plots.py: edits belong in {PLOTS}")
    assert "student.zip" in zipped
    assert f"linear_regression.ipynb: edits belong in {LESSON}" in solved
    assert read_tree(course.root) == before


SOLVED, HELPER = "solutions/lab.ipynb", "assignment/helper.py"
FIRST = {SOLVED: kit.as_bytes(kit.bare("a = 1\nb = 2")), HELPER: b"one\n"}
SECOND = {SOLVED: kit.as_bytes(kit.bare("a = 3"))}


def test_running_a_notebook_or_changing_line_ends_is_no_edit(tmp_path):
    generated.write(tmp_path, FIRST)
    ran = kit.bare(["a = 1\n", "b = 2"], "")
    ran["cells"][0] |= {"execution_count": 1, "metadata": {"tags": [], "scrolled": True}}
    kit.save(tmp_path / SOLVED, ran)
    kit.save(tmp_path / HELPER, b"one\r\n")
    kit.save(tmp_path / "assignment/mine.txt", "kept")
    assert generated.edited(tmp_path, SECOND) == []
    assert generated.write(tmp_path, SECOND) is None
    assert read_tree(tmp_path) == {**SECOND, "assignment/mine.txt": b"kept"}


def test_an_edited_file_that_the_next_build_would_drop_counts_too(tmp_path):
    generated.write(tmp_path, FIRST)
    kit.save(tmp_path / HELPER, "mine")
    assert generated.edited(tmp_path, SECOND) == [HELPER]


def test_files_from_a_format_1_build_are_stopped_at_or_kept(tmp_path):
    for name, content in FIRST.items():
        kit.save(tmp_path / name, content)
    record = kit.save(tmp_path / generated.RECORD, f"{HELPER}\n")
    assert generated.edited(tmp_path, SECOND) == []
    os.utime(record, (0, 0))
    assert generated.edited(tmp_path, SECOND) == [SOLVED]
    with zipfile.ZipFile(generated.write(tmp_path, SECOND)) as backup:
        assert {name: backup.read(name) for name in backup.namelist()} == FIRST
