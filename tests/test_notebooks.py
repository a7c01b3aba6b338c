"""Whole notebooks as students leave them: what passes there passes here."""

import sys

import numpy as np
import pytest

import kit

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


def test_a_students_own_exception_is_not_taken_for_a_limit(mark):
    for name in ("Limit", "Timeout", "MemoryError"):
        raising = kit.at_start("predict", f"class {name}(Exception): pass\nraise {name}('no')")
        assert mark(kit.notebook(**raising)).questions[0].mistake == "own-test-failed"


def test_an_earlier_attempt_can_be_restored_after_a_failed_cell(mark):
    cells = ["kept = predict", "1 / 0\nK = 2", SLIP["predict"], "predict = kept"]
    assert mark(kit.notebook(after=cells)).total == 100
