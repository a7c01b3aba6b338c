"""Whole notebooks as students leave them: what passes there passes here."""

import re
import sys

import numpy as np
import pytest

import kit
from linreg_kit.supervisor.givens import Givens, Weight
from linreg_kit.wire import Cell

# The kit installs such a NumPy wherever it has wheels.
HAS_COLABS_NUMPY = np.lib.NumpyVersion(np.__version__) < "2.4.0"
LABELLED = kit.messy_samples() + kit.messy_samples("more_notebooks.toml")


@pytest.mark.parametrize("sample", LABELLED, ids=lambda sample: sample["id"])
def test_a_messy_notebook_gets_its_labelled_result(mark, sample):
    if sample["id"] == "annotation-not-imported-old-below" and sys.version_info >= (3, 14):
        pytest.skip("its label relies on an error in an annotation, which is no longer evaluated")
    result = mark(kit.archive(kit.messy(sample)), "handed in.zip")
    unlike_colab = sample["kind"] == "numpy-version" and not HAS_COLABS_NUMPY
    if (sample.get("may_review") or unlike_colab) and kit.lost(result):
        assert result.status == "review"
        assert "other versions" in result.notes or "needs the package" in result.notes
    else:
        assert (sorted(kit.lost(result)), result.status) == (sorted(sample["loses"]), "graded"), (
            result
        )
    banned = [q.name for q in result.questions if q.mistake == "banned-library"]
    assert banned == (sample["loses"] if sample.get("banned") else [])


SLIP = kit.sample("predict-no-bias")
PREDICT = kit.SOLUTIONS["predict"]


def with_saved_pass(notebook, name):
    cell = next(c for c in notebook["cells"] if "".join(c["source"]) == f'grader.check("{name}")')
    shown = {"text/plain": [f"{name} passed. The public checks pass."]}
    cell["outputs"] = [{"output_type": "execute_result", "data": shown, "metadata": {}}]
    return notebook


def test_a_saved_pass_earns_nothing_but_a_look(mark):
    result = mark(with_saved_pass(kit.notebook(**SLIP), "predict"))
    assert (result.total, result.status) == (90, "review")
    assert "saved check shows a pass" in result.notes
    assert mark(with_saved_pass(kit.notebook(**SLIP), "mse_loss")).status == "graded"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (kit.at_start("predict", "np.float_"), "other versions"),
        ({"predict": f"from absent_2 import njit\n@njit\n{PREDICT}"}, "package absent_2"),
        ({**SLIP, "after": [f"from google.colab import drive\n{PREDICT}"]}, "package google"),
        ({**SLIP, "after": [f"open('/content/notes.txt')\n{PREDICT}"]}, "cannot run in the grader"),
        ({**SLIP, "after": [f"import time; time.sleep(3)\n{PREDICT}"]}, "time limit of 1 second"),
        (kit.at_start("predict", "while len(X) > 4000: pass"), "passes its public check"),
    ],
)
def test_a_loss_that_may_be_the_graders_doing_is_marked_for_review(mark, changes, cause):
    result = mark(kit.notebook(**changes), cpu_seconds=1)
    assert (kit.lost(result), result.status) == (["predict"], "review")
    assert cause in result.notes


def test_feedback_names_the_definition_that_was_graded(mark):
    notebook = kit.notebook(after=["\n" + SLIP["predict"]])
    graded = mark(notebook).questions[0]
    assert f"the one at cell {len(notebook['cells'])}, line 2" in graded.feedback
    assert SLIP["predict"].strip() in graded.code


def test_an_errors_cause_survives_follow_through(mark):
    short = "def mse_loss(X, y, w, b):\n    return np.mean((predict(X, w) - y) ** 2)"
    graded = kit.question(mark(kit.notebook(mse_loss=short, **SLIP)), "mse_loss")
    assert "missing 1 required positional argument: 'b'" in graded.feedback


@pytest.mark.parametrize(
    "wrong", ["predict = lambda X, w, b: X @ w", f"@np.errstate()\n{SLIP['predict']}"]
)
def test_follow_through_reaches_an_alias(mark, wrong):
    answer = "def mse_loss(X, y, w, b):\n    return np.mean((h(X, w, b) - y) ** 2)"
    assert mark(kit.notebook(predict=f"{wrong}\nh = predict", mse_loss=answer)).total == 90


def test_a_students_own_exception_is_not_taken_for_a_limit(mark):
    for name in ("Limit", "Timeout", "MemoryError"):
        raising = kit.at_start("predict", f"class {name}(Exception): pass\nraise {name}('no')")
        assert mark(kit.notebook(**raising)).questions[0].mistake == "own-test-failed"


def test_a_file_written_by_a_cell_is_imported_and_put_right(mark):
    module = f"%%writefile mine.py\nimport numpy as np\n{{}}\n{kit.SOLUTIONS['mse_loss']}"
    for predict, total in ((PREDICT, 100), (SLIP["predict"], 90)):
        answers = {"predict": "from mine import *", "mse_loss": None}
        assert mark(kit.notebook([module.format(predict)], **answers)).total == total


FIT = "def normal_equation(X, y):\n    t = np.linalg.lstsq(np.c_[X, np.ones(len(X))], y)[0]\n    "
COMPARED = {
    "normal_equation": [
        FIT
        + "np.testing.assert_allclose(t[:-1], LinearRegression().fit(X, y).coef_, 1e-5, 1e-8)\n    return t[:-1], t[-1]",
        "from sklearn.utils import check_X_y\n"
        + FIT.replace("t = ", "X, y = check_X_y(X, y)\n    t = ")
        + "return t[:-1], t[-1]",
    ],
    "mse_loss": [
        "import math\ndef mse_loss(X, y, w, b):\n    p = predict(X, w, b)\n    loss = np.mean((p - y) ** 2)\n"
        "    assert math.isclose(loss, metrics.mean_squared_error(y, p))\n    return loss"
    ],
}


@pytest.mark.parametrize(("name", "code"), [(n, c) for n in COMPARED for c in COMPARED[n]])
def test_validating_with_a_banned_library_is_free(mark, name, code):
    graded = kit.question(mark(kit.bare(PREDICT, code)), name)
    assert (graded.feedback, graded.public_feedback) == ("", "")


def test_data_from_a_banned_library_does_not_hide_the_true_mistake(mark):
    cell = "from sklearn.datasets import load_diabetes\ny_all = load_diabetes().target\n"
    cell += "def mse_loss(X, y, w, b):\n    return np.sum((X @ w + b - y) ** 2) / len(y_all)"
    assert (
        kit.question(mark(kit.notebook(mse_loss=cell)), "mse_loss").mistake == "notebook-variable"
    )


def test_several_peoples_notebooks_in_one_zip_are_flagged(mark):
    files = {f"{name}.ipynb": kit.notebook() for name in ("ana", "bo", "cy")}
    assert "several people's" in mark(kit.archive(files), "s.zip").notes


WEAKER = kit.notebook(**SLIP)


@pytest.mark.parametrize(
    ("files", "total", "status", "note"),
    [
        (
            {"a.ipynb": kit.notebook(), "a_old.ipynb": WEAKER, "a-Copy1.ipynb": WEAKER},
            100,
            "graded",
            r"a.ipynb, and not \S+_old",
        ),
        (
            {"a.ipynb": WEAKER, "b.ipynb": kit.notebook(gradient=None)},
            90,
            "review",
            "b.ipynb earns less",
        ),
        ({"a.ipynb": kit.blank(), "b.ipynb": '{"cells": ['}, 0, "review", "b.ipynb: the file ends"),
        (
            {"a.ipynb": WEAKER, ".ipynb_checkpoints/a.ipynb": kit.notebook()},
            100,
            "review",
            "automatic",
        ),
    ],
)
def test_the_best_copy_counts_and_is_named(mark, files, total, status, note):
    result = mark(kit.archive(files), "s.zip")
    assert (result.total, result.status) == (total, status)
    assert re.search(note, result.notes)


def test_an_earlier_attempt_can_be_restored_after_a_failed_cell(mark):
    cells = ["kept = predict", "1 / 0\nK = 2", SLIP["predict"], "predict = kept"]
    assert mark(kit.notebook(after=cells)).total == 100


@pytest.mark.parametrize(
    ("cell", "weight"),
    [
        ("# The same as sklearn gives\nhist, stats = [], {}", Weight.LIGHT),
        ("plots.squared_gaps(X_houses[:, 0], y_houses, slope=2.5, intercept=-1)\n", Weight.LIGHT),
        ("pd.DataFrame(X_line).hist()", Weight.HEAVY),
        ("from scipy import stats", Weight.BANNED),
        ("note = '''\n# {0}'''.format(LinearRegression())", Weight.BANNED),
    ],
)
def test_a_library_is_loaded_only_for_code_that_names_it(cell, weight):
    assert Givens(kit.COURSE).for_notebook([Cell(1, cell)], {})[1].weight == weight


def test_a_banned_library_is_seen_inside_a_long_history(mark):
    answer = kit.SOLUTIONS["gradient_descent"].replace("mse_loss(X, y, w, b)", "loss(w, b)")
    own_unless_long = (
        "    f = metrics.mean_squared_error if len(X) < 3 < n_iters and record else None\n"
        "    loss = lambda w, b: f(y, X @ w + b) if f and not history else mse_loss(X, y, w, b)\n"
    )
    answer = answer.replace("    history = []\n", f"    history = []\n{own_unless_long}")
    graded = kit.question(mark(kit.notebook(gradient_descent=answer)), "gradient_descent")
    assert (graded.mistake, graded.public_feedback) == ("banned-library", "")
