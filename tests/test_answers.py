"""Right work earns its marks, and a mistake is caught and named."""

import textwrap

import numpy as np
import pytest

import kit
import linreg_kit
from linreg_kit.course.folder import open_course
from linreg_kit.course.suite import load_suite
from linreg_kit.release.literals import rounded

SAMPLES = kit.samples() + kit.samples("more_answers.toml")
WRONG = [answer for answer in SAMPLES if answer["verdict"] == "wrong"]

DIAGNOSES = {
    "predict-no-bias": "bias-dropped",
    "predict-prints": "returned-nothing",
    "predict-guess-orientation": "square-input",
    "predict-clip-negative": "clipped",
    "mse-half-loop": "half-mse",
    "mse-divide-by-d": "features-for-rows",
    "mse-n-minus-one": "n-minus-one",
    "mse-round-four": "rounding",
    "mse-mutates-y": "arguments-changed",
    "mse-global-y-train": "notebook-variable",
    "r2-corrcoef-squared": "squared-correlation",
    "r2-variance-of-predictions": "roles-swapped",
    "ne-returns-b-w": "return-order",
    "ne-column-w": "extra-axis",
    "grad-one-over-n-loop": "missing-factor-2",
    "grad-one-over-two-n": "constant-factor",
    "grad-bias-sign": "sign",
    "gd-b-after-w": "non-simultaneous-update",
    "gd-aliased-slice": "history-aliasing",
    "gd-prints-history": "history-empty",
    "gd-mutable-default": "unrepeatable",
    "mse-return-in-loop": "return-in-loop",
    "gd-return-in-loop": "return-in-loop",
    "gd-zeros-len-x": "wrong-axis",
    "third-gd-iteration-cap": "long-run",
    "third-grad-random-minibatch": "many-rows",
    "mse-global-n": "notebook-variable",
    "mse-literal-3": "fixed-divisor",
    "gd-shadow": "function-name-reused",
    "grad-swap-and-half": "return-order",
    "predict-two-features": "fixed-number-of-features",
    "gd-b-copy": "number-for-array",
    "gd-for-in-int": "number-for-sequence",
    "predict-buffer": "shared-result",
    "gd-shared-history": "shared-result",
    "gd-closed-when-long": "long-run",
    "mse-sample": "many-rows",
    "gd-closed-no-b": "argument-ignored",
}

LOOPS = {
    "predict": """
        def predict(X, w, b):
            return [sum(X[i][j] * w[j] for j in range(len(w))) + b for i in range(len(X))]""",
    "mse_loss": """
        def mse_loss(X, y, w, b):
            return sum((p - t) ** 2 for p, t in zip(predict(X, w, b), y)) / len(y)""",
    "r2_score": """
        def r2_score(X, y, w, b):
            mean = sum(y) / len(y)
            return 1 - mse_loss(X, y, w, b) * len(y) / sum((t - mean) ** 2 for t in y)""",
    "normal_equation": """
        def normal_equation(X, y):
            A = [[1.0, *row, t] for row, t in zip(X, y)]
            k = len(A[0]) - 1
            M = [[sum(r[i] * r[j] for r in A) for j in range(k + 1)] for i in range(k)]
            for c in range(k):
                M[c] = [v / M[c][c] for v in M[c]]
                for r in set(range(k)) - {c}:
                    M[r] = [v - M[r][c] * p for v, p in zip(M[r], M[c])]
            return [row[-1] for row in M[1:]], M[0][-1]""",
    "gradient": """
        def gradient(X, y, w, b):
            e, n = [p - t for p, t in zip(predict(X, w, b), y)], len(y)
            slopes = [2 / n * sum(e[i] * X[i][j] for i in range(n)) for j in range(len(w))]
            return slopes, 2 / n * sum(e)""",
    "gradient_descent": """
        def gradient_descent(X, y, lr, n_iters, record=False):
            w, b, history = [0.0] * len(X[0]), 0.0, []
            for step in range(n_iters + 1):
                if record:
                    history.append([list(w), b, mse_loss(X, y, w, b)])
                if step < n_iters:
                    slopes, slope = gradient(X, y, w, b)
                    w, b = [v - lr * s for v, s in zip(w, slopes)], b - lr * slope
            return [w, b, history]""",
}
LOOPS = {name: textwrap.dedent(code) for name, code in LOOPS.items()}


def test_solved_blank_and_one_left_blank(mark):
    assert mark(kit.notebook()).total == 100
    assert mark(kit.notebook(gradient_descent=None)).total == 75
    blank = mark(kit.blank())
    assert (blank.total, blank.status) == (0, "graded")
    assert {question.mistake for question in blank.questions} == {"not-written"}


def test_every_sample_answer_is_marked_as_labelled(mark, self_check):
    misjudged, seen_by_student, named = [], 0, 0
    unseen = dict(DIAGNOSES)
    for answer in SAMPLES:
        name, code = answer["function"], answer["code"]
        result = mark(kit.bare(*{**kit.SOLUTIONS, name: code}.values()))
        told = self_check(name, **{name: code})
        graded = kit.question(result, name)
        wrong = answer["verdict"] == "wrong"
        loses = [name] if wrong else []
        if kit.lost(result) != loses or bool(told) != bool(graded.public_feedback):
            misjudged.append(answer["id"])
        assert wrong or not told, answer["id"]
        if diagnosis := unseen.pop(answer["id"], None):
            assert graded.mistake == told.diagnosis == diagnosis, answer["id"]
        # These are wrong everywhere but where w is 0.
        if answer["id"].endswith(("weight-decay", "weight-penalty")):
            assert "some inputs only" not in graded.feedback
        seen_by_student += bool(told)
        named += bool(graded.mistake)
    assert not misjudged
    assert not unseen
    assert seen_by_student >= 0.98 * len(WRONG)
    assert named >= 0.95 * len(WRONG)


def test_an_unfamiliar_mistake_shows_the_mismatch_and_no_guess(mark):
    odd = "def mse_loss(X, y, w, b):\n    return np.mean(np.abs(predict(X, w, b) - y) ** 3)"
    graded = kit.question(mark(kit.notebook(mse_loss=odd)), "mse_loss")
    assert graded.mistake is None
    assert "returned 5.66667; expected 3" in graded.feedback


def test_the_run_is_shown_line_by_line_with_its_loop_folded(mark, self_check):
    odd = (
        "def mse_loss(X, y, w, b):\n    total = 0\n    for e in predict(X, w, b) - y:\n"
        "        total += e * e + e\n    for i in range(9): pass\n    return total / len(y)"
    )
    graded = kit.question(mark(kit.notebook(mse_loss=odd)), "mse_loss")
    assert graded.feedback == graded.public_feedback
    assert "total += e * e + e   # total = 2, then 4, then 6\n" in graded.feedback
    assert "# i = 0, then 1, then 2, then 5 more, then 8\n" in graded.feedback
    assert "X @ w" not in graded.feedback
    assert "# total = 2, then 4, then 6\n" in str(self_check("mse_loss", mse_loss=odd))


def test_no_run_is_shown_from_a_hidden_call_or_beside_a_right_helper(mark):
    hidden_only = kit.at_start("mse_loss", "if len(y) == 11: return X.nothing")
    helped = {
        **kit.sample("predict-no-bias"),
        "mse_loss": "def mse_loss(X, y, w, b):\n    p = predict(X, w, b)\n    return p[:, None]",
    }
    for answers in hidden_only, helped:
        graded = kit.question(mark(kit.notebook(**answers)), "mse_loss")
        assert graded.score < 10
        assert "Your lines" not in graded.feedback + graded.public_feedback


def test_a_table_of_the_public_examples_earns_nothing(mark, suite):
    tables = {
        file.name: f"def {file.name}(*args, record=False):\n"
        "    key = tuple(np.asarray(a, float).tobytes() for a in args), record\n"
        f"    return eval({repr(table_of(file.question.spec))!r})[key]"
        for file in suite
    }
    result = mark(kit.notebook(**tables))
    assert not any(question.public_feedback for question in result.questions)
    assert result.total == 0


def table_of(spec):
    def key(example):
        args = tuple(np.asarray(arg, float).tobytes() for arg in example.args)
        return args, example.kwargs.get("record", False)

    return {key(e): rounded(e.expected, 15, noise=0) for e in spec.examples if not e.aimed_at}


def test_the_grader_says_what_became_of_an_answer_under_timeit(mark):
    timed = kit.notebook(predict=f"%%timeit\n{kit.SOLUTIONS['predict']}")
    assert kit.question(mark(timed), "predict").mistake == "timeit-cell"


def test_a_right_answer_may_be_too_slow_for_the_calls_that_look_for_a_change_of_method(mark):
    slow = kit.at_start("mse_loss", "while len(y) > 20_000: pass")
    assert mark(kit.notebook(**slow, r2_score=None)).total == 85


def test_partial_credit_follows_the_size_of_the_mistake(mark):
    assert mark(kit.notebook(**kit.sample("mse-mutates-y"))).total == 99
    assert mark(kit.notebook(**kit.sample("gd-closed-form"))).total == 78


def test_a_notebook_in_python_loops_earns_full_marks_in_half_the_time_limit(mark, self_check):
    assert mark(kit.notebook(**LOOPS), cpu_seconds=5).total == 100
    assert not any(self_check(name, **LOOPS) for name in LOOPS)


def test_a_full_svd_is_right_although_california_would_not_fit_in_memory(mark):
    full = kit.sample("ne-ok-svd")["normal_equation"].replace(", full_matrices=False", "")
    assert mark(kit.notebook(normal_equation=full.replace("U.T", "U[:, :len(s)].T"))).total == 100


@pytest.mark.parametrize("seed", [0, 2**32 - 1])
def test_right_answers_pass_under_any_hidden_seed(course, seed):
    course.configure(hidden_seed=seed)
    files = {file.name: file for file in load_suite(open_course(course.root))}
    for answer in kit.samples():
        if answer["verdict"] == "right":
            env = {"np": np}
            for code in (kit.COURSE.reference.source, answer["code"]):
                exec(code, env)
            assert not any(case.failure(env) for case in files[answer["function"]].cases), answer[
                "id"
            ]


OPTIONAL = {
    ("rmse", "np.linalg.norm(y - X @ w - b) / len(y) ** 0.5"): None,
    ("rmse", "mse_loss(X, y, w, b)"): "root-missing",
    ("rmse", "np.linalg.norm(y - X @ w - b) / len(y)"): "divisor-outside-root",
    ("mae", "sum(abs(y - predict(X, w, b))) / len(y)"): None,
    ("mae", "abs(np.mean(y - predict(X, w, b)))"): "errors-cancel",
    ("mae", "np.abs(y - predict(X, w, b)).sum()"): "total-not-average",
    (
        "adjusted_r2",
        "1 - mse_loss(X, y, w, b) * len(y) / (len(y) - len(w) - 1) / y.var(ddof=1)",
    ): None,
    ("adjusted_r2", "r2_score(X, y, w, b)"): "not-adjusted",
    (
        "adjusted_r2",
        "1 - (1 - r2_score(X, y, w, b)) * (len(y) - 1) / (len(y) - len(w))",
    ): "parameter-count",
}


def test_the_optional_questions_are_checked_and_diagnosed(course, tmp_path):
    course.configure(questions={**kit.POINTS, "rmse": 5, "mae": 5, "adjusted_r2": 5})
    linreg_kit.build(course=course.root)
    for number, (name, body) in enumerate(OPTIONAL):
        answer = f"def {name}(X, y, w, b):\n    return {body}"
        kit.save(tmp_path / "class" / f"{number}.ipynb", kit.notebook(after=[answer]))
    results = linreg_kit.grade(tmp_path / "class", course=course.root, jobs=1).results
    for result, ((name, _), diagnosis) in zip(results, OPTIONAL.items(), strict=True):
        graded = kit.question(result, name)
        assert (graded.mistake, graded.score == 5) == (diagnosis, diagnosis is None)
        assert bool(graded.public_feedback) == bool(diagnosis)


@pytest.mark.parametrize(
    ("result", "told"),
    [
        ("1 // len(y) * np.sum(errors**2)", "It is exactly 0. Look for `//`"),
        ("(errors**2).mean", "Are its brackets missing?"),
        ("np.mean([e.squared for e in errors])", "line 3: 'numpy.float64' object"),
    ],
)
def test_a_small_slip_gets_its_own_hint(mark, result, told):
    code = f"def mse_loss(X, y, w, b):\n    errors = predict(X, w, b) - y\n    return {result}"
    feedback = kit.question(mark(kit.notebook(mse_loss=code)), "mse_loss").feedback
    assert told in feedback
    assert "<listcomp>" not in feedback
