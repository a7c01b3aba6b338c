from collections.abc import Callable
from functools import partial

import numpy as np
from otter.test_files import test_case

import inputs
import predict
import real_data
import reference
from linreg_kit.checks.question import Call, Env, Question, Tolerance
from linreg_lab.datasets import Array, three_houses

OK_FORMAT = False
name = "normal_equation"

# On raw California, right methods miss a weight by up to 2.5e-7 of its size and the nearest wrong
# one by 5e-5. The Population weight is only -2e-6, so each weight is held to its own size.
PER_WEIGHT = Tolerance(rtol=1e-5, atol=1e-9, per_entry=True)
CUT_OFF = "cut-off", "Easier data is right. Does a cut-off, such as `rcond`, discard part of it?"


def shaped(tables: inputs.Tables, *shapes: tuple[int, int]) -> list[Call]:
    return [Call(inputs.size_label(n, d), tables.data(n, d)) for n, d in shapes]


def rescaled(tables: inputs.Tables) -> list[Call]:
    X, y = tables.data(7, 2)
    many_X, many_y = tables.data(9, 5)
    return [
        Call("features of very different sizes", (X * [1, 300], y / 1000)).suggests(*inputs.SMALL),
        Call("very small features", (many_X / 1000, many_y)).suggests(*inputs.SMALL),
        Call("very large targets", (X, y * 1e6)).suggests(*inputs.LARGE),
        Call("features far from zero", (X * [1, 200] + [35, 1400], y)).suggests(*CUT_OFF),
    ]


houses, prices = three_houses()
X, y = inputs.public(6).data(21, 1)
FAR = np.arange(21) == 4
EXAMPLES = [
    Call("the three houses, by size alone", (houses[:, :1], prices)),
    *shaped(inputs.public(1), (6, 2), (8, 3), (3, 2), (2, 1)),
    *rescaled(inputs.public(2)),
    Call("an outlier", (X + 30 * FAR[:, None], y + 300 * FAR)).suggests(*inputs.OUTLIER),
    Call("a feature in the hundreds of thousands", (X * 1e5, y)).suggests(*CUT_OFF),
    Call("repeated rows", (X[[0, 1, 1, 2, 3]], y[[0, 1, 1, 2, 3]])).suggests(*inputs.REPEATED),
    shaped(inputs.public(7), (261, 2))[0].suggests(*inputs.MANY_ROWS),
]
EXAMPLES += inputs.one_change_at_a_time(EXAMPLES[0], "X y")
EXAMPLES.append(inputs.with_only(inputs.LARGE_EXAMPLE, 0, 1))
question = Question(
    reference.normal_equation,
    examples=EXAMPLES,
    builds_on=[predict.question],
    parts=("w", "b"),
    tolerance=PER_WEIGHT,
)

tables = inputs.hidden(1)
ORDINARY = shaped(tables, (14, 4), (45, 8), (150, 13))
EDGES = shaped(tables, (2, 1), (12, 1), (4, 3), (5, 3))
X, y = tables.data(30, 3)
AWKWARD = [
    *rescaled(tables),
    Call("an outlier", (X, y + 500 * (np.arange(30) == 4))),
    Call("two nearly equal features", (np.c_[X, X[:, 0] + tables.numbers(30) / 500], y)),
    Call("repeated rows", (np.r_[X, X[:5], X[:2]], np.r_[y, y[:5], y[:2]])),
    Call("a feature and targets of 0 and 1", (np.c_[X, np.arange(30) % 2], np.arange(30.0) // 15)),
    Call("centred features", (X - X.mean(axis=0), -np.abs(y))),
    Call("a perfect fit", (X, X @ tables.numbers(3) + 0.5)),
]
LARGE = inputs.with_only(inputs.LARGE_CASE, 0, 1)
LINEAR_REGRESSION = Call(
    f"the {real_data.SHORT_NAME} training set",
    (real_data.X_train, real_data.y_train),
    # A full SVD or QR of the training set is a right method, and takes 2 GB.
    smaller=Call(
        f"{real_data.SHORT_NAME} in miniature",
        real_data.miniature(real_data.X_train, real_data.y_train),
    ),
    if_first_wrong=inputs.REAL_DATA,
).expecting((real_data.WEIGHTS, real_data.INTERCEPT))


@test_case(name="public examples", points=0)
def public(env: Env) -> None:
    question.check_examples(env)


@test_case(name="ordinary data, to 1%", points=6, hidden=True, success_message=question.credit_note)
def ordinary(env: Env) -> None:
    question.check(env, ORDINARY, within=inputs.ROUGHLY)


@test_case(name="one feature, and barely enough rows", points=4, hidden=True)
def edges(env: Env) -> None:
    question.check(env, EDGES)


@test_case(name="badly scaled and special data", points=4, hidden=True)
def awkward(env: Env) -> None:
    question.check(env, [*AWKWARD, ORDINARY[-1]])


@test_case(name=f"scikit-learn's fit and test score on {real_data.NAME}", points=4, hidden=True)
def real(env: Env) -> None:
    scores_well = partial(real_data.matches_scikit_learn, real_data.X_test)
    question.check(env, [ORDINARY[1], LARGE, LINEAR_REGRESSION], also=scores_well)


@test_case(name="right, with arguments unchanged", points=2, hidden=True)
def unchanged(env: Env) -> None:
    question.check(env, EXAMPLES, unchanged=True)
    question.check(env, ORDINARY[:1], unchanged=True)


right = reference.normal_equation


def through_origin(X: Array, y: Array) -> Array:
    return np.asarray(np.linalg.lstsq(X, y, rcond=None)[0], dtype=float)


def solved_by(solver: Callable[[Array, Array], Array]) -> list[Callable[..., object]]:
    """Return `solver` applied to the design matrix, with the ones first and with them last."""

    def ones_first(X: Array, y: Array) -> tuple[Array, float]:
        theta = solver(np.c_[np.ones(len(X)), X], y)
        return theta[1:], theta[0]

    def ones_last(X: Array, y: Array) -> tuple[Array, float]:
        theta = solver(np.c_[X, np.ones(len(X))], y)
        return theta[:-1], theta[-1]

    return [ones_first, ones_last]


def ridge(strength: float, A: Array, y: Array) -> Array:
    return np.asarray(np.linalg.solve(A.T @ A + strength * np.eye(A.shape[1]), A.T @ y))


question.mistake(
    "no-intercept",
    "These weights fit a line through the origin. The intercept must be fitted along with them.",
    lambda X, y: (through_origin(X, y), 0.0),
    lambda X, y: (through_origin(X, y - y.mean()), y.mean()),
)
question.mistake(
    "intercept-lost",
    "The weights are right but the intercept is 0. If you centred the data, recover it afterwards.",
    lambda X, y: (right(X, y)[0], 0.0),
)
question.mistake(
    "intercept-is-mean",
    "That intercept is the mean of `y`, which is right only when the features are centred.",
    lambda X, y: (right(X, y)[0], y.mean()),
)
question.mistake(
    "intercept-sign",
    "Check the sign where you recover the intercept from the means.",
    lambda X, y: (right(X, y)[0], 2 * y.mean() - right(X, y)[1]),
)
question.mistake(
    "ones-column-wrong-side",
    "The numbers are right but shifted by one. Is `b` read from the side that has the ones?",
    *solved_by(lambda A, y: np.roll(through_origin(A, y), -1))[:1],
    *solved_by(lambda A, y: np.roll(through_origin(A, y), 1))[1:],
)
question.mistake(
    "theta-not-split",
    "The intercept is still in one array with the weights. Split it off.",
    lambda X, y: np.r_[right(X, y)[::-1]],
    lambda X, y: np.r_[right(X, y)],
    lambda X, y: (np.r_[right(X, y)[::-1]], right(X, y)[1]),
    lambda X, y: (np.r_[right(X, y)], right(X, y)[1]),
)
question.mistake(
    "ridge-term",
    "Do you add something to the diagonal? That shrinks the weights, so the fit is not exact.",
    *(solved_by(partial(ridge, 10.0**-power))[0] for power in range(11)),
)
question.mistake(
    "standardising-not-undone",
    "These weights belong to rescaled features. Return the ones for `X` as it was given.",
    lambda X, y: right((X - X.mean(axis=0)) / X.std(axis=0), y),
    lambda X, y: right((X - X.min(axis=0)) / np.ptp(X, axis=0), y),
)
question.mistake(
    "grand-mean",
    "Do you centre by the mean of the whole table? Each column has its own mean.",
    lambda X, y: (through_origin(X - X.mean(), y - y.mean()), 0.0),
)
question.mistake(
    "one-feature-at-a-time",
    "Each weight seems to be fitted alone. Correlated features must be fitted together.",
    lambda X, y: ((y - y.mean()) @ X / len(y) / X.var(axis=0), 0.0),
)
question.mistake(
    "n-minus-one",
    "One of your averages seems to divide by n and another by n - 1. `np.cov` uses n - 1.",
    lambda X, y: (right(X, y)[0] * len(y) / (len(y) - 1), 0.0),
    lambda X, y: (right(X, y)[0] * (len(y) - 1) / len(y), 0.0),
)
question.mistake(
    "system-not-solved",
    "The system does not seem to be solved. Multiplying by a matrix, or dividing entry by entry, "
    "does not undo it.",
    solved_by(lambda A, y: A.T @ A @ A.T @ y)[0],
    solved_by(lambda A, y: (1 / (A.T @ A)) @ A.T @ y)[0],
    solved_by(lambda A, y: A.T @ y)[0],
)
question.mistake(
    "factorisation-half-used",
    "A Cholesky factor needs two triangular solves, and there seems to be only one.",
    *solved_by(lambda A, y: np.linalg.solve(np.linalg.cholesky(A.T @ A), A.T @ y)),
)
question.mistake(
    "integer-array",
    "The features seem to lose their decimals. Are they copied into an array of integers?",
    lambda X, y: right(np.trunc(X), y),
)
