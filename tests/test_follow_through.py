"""A mistake costs once, and a later answer that calls it is told so."""

import pytest

import kit

SLIP = kit.sample("predict-no-bias")
PREDICT = kit.SOLUTIONS["predict"]


def test_follow_through_is_applied_and_said(mark, self_check):
    result = mark(kit.notebook(**SLIP))
    assert result.total == 90
    assert (
        "it then earned. Fix `predict` first" in kit.question(result, "gradient_descent").feedback
    )
    assert not kit.question(result, "normal_equation").feedback
    assert "Fix `predict` first" in str(self_check("gradient_descent", **SLIP))


def test_two_mistakes_are_each_charged_and_named(mark):
    result = mark(kit.notebook(**SLIP, **kit.sample("grad-bias-missing-two")))
    named = {question.name: question.mistake for question in result.questions if question.mistake}
    assert named == {"predict": "bias-dropped", "gradient": "missing-factor-2"}
    assert result.total == 76


def test_a_right_helper_answers_to_the_students_parameter_names(mark):
    result = mark(
        kit.notebook(
            predict="def predict(rows, weights, bias, loud=False):\n    return rows @ weights",
            mse_loss="def mse_loss(X, y, w, b):\n"
            "    return np.mean((predict(X, bias=b, weights=w, loud=True) - y) ** 2)",
        )
    )
    assert result.total == 90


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


def test_a_file_written_by_a_cell_is_imported_and_put_right(mark):
    module = f"%%writefile mine.py\nimport numpy as np\n{{}}\n{kit.SOLUTIONS['mse_loss']}"
    for predict, total in ((PREDICT, 100), (SLIP["predict"], 90)):
        answers = {"predict": "from mine import *", "mse_loss": None}
        assert mark(kit.notebook([module.format(predict)], **answers)).total == total


def test_printing_an_unwritten_answer_costs_nothing_more(mark):
    printer = kit.at_start("normal_equation", "print(f'{r2_score(X, y, X[0], 0):.2f}')")
    result = mark(kit.notebook(r2_score=None, **printer))
    assert result.total == 85
    assert "Fix `r2_score` first" in kit.question(result, "normal_equation").feedback
