"""A banned library counts only where its numbers reach the result."""

import pytest

import kit

BODY = "def mse_loss(X, y, w, b{}):\n    p = predict(X, w, b)\n    {}"
IMPORT = "from sklearn.metrics import mean_squared_error as f\n"


@pytest.mark.parametrize(
    "code",
    [
        IMPORT + BODY.format("", "return f(y, p)"),
        IMPORT + "def helper(a, b):\n    return f(a, b)\n" + BODY.format("", "return helper(y, p)"),
        IMPORT + BODY.format(", g=f", "return g(y, p)"),
        IMPORT + "T = {'k': f}\n" + BODY.format("", "return T['k'](y, p)"),
        "import scipy\n" + BODY.format("", "return scipy.stats.tmean((y - p) ** 2)"),
        BODY.format(
            "", "return __import__('skl' + 'earn.metrics').metrics.mean_squared_error(y, p)"
        ),
        IMPORT + BODY.format("", "return f(y, p) if len(y) == 1 else np.mean((y - p) ** 2)"),
    ],
)
def test_a_result_from_a_banned_library_earns_nothing(mark, self_check, code):
    result = mark(kit.notebook(mse_loss=code))
    assert (result.total, kit.question(result, "mse_loss").mistake) == (90, "banned-library")
    assert self_check("mse_loss", mse_loss=code).diagnosis == "banned-library"


@pytest.mark.parametrize(
    "line",
    [
        "# sklearn.metrics.mean_squared_error does this",
        "import sklearn.linear_model, scipy.stats",
        "print(f'sklearn says {f(y, p):.3f}')",
        "assert np.isclose(np.mean((y - p) ** 2), f(y, p))",
    ],
)
def test_mentioning_or_comparing_with_a_banned_library_is_free(mark, self_check, line):
    code = IMPORT + BODY.format("", f"{line}\n    return np.mean((y - p) ** 2)")
    assert mark(kit.notebook(mse_loss=code)).total == 100
    assert not self_check("mse_loss", mse_loss=code)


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
    graded = kit.question(mark(kit.bare(kit.SOLUTIONS["predict"], code)), name)
    assert (graded.feedback, graded.public_feedback) == ("", "")


def test_data_from_a_banned_library_does_not_hide_the_true_mistake(mark):
    cell = "from sklearn.datasets import load_diabetes\ny_all = load_diabetes().target\n"
    cell += "def mse_loss(X, y, w, b):\n    return np.sum((X @ w + b - y) ** 2) / len(y_all)"
    assert (
        kit.question(mark(kit.notebook(mse_loss=cell)), "mse_loss").mistake == "notebook-variable"
    )


def test_a_banned_library_is_seen_inside_a_long_history(mark):
    answer = kit.SOLUTIONS["gradient_descent"].replace("mse_loss(X, y, w, b)", "loss(w, b)")
    own_unless_long = (
        "    f = metrics.mean_squared_error if len(X) < 3 < n_iters and record else None\n"
        "    loss = lambda w, b: f(y, X @ w + b) if f and not history else mse_loss(X, y, w, b)\n"
    )
    answer = answer.replace("    history = []\n", f"    history = []\n{own_unless_long}")
    graded = kit.question(mark(kit.notebook(gradient_descent=answer)), "gradient_descent")
    assert (graded.mistake, graded.public_feedback) == ("banned-library", "")
