import numpy as np
from otter.test_files import test_case

import inputs
import real_data
import reference
from linreg_kit.checks.question import Env, Question

OK_FORMAT = False
name = "predict"

EXAMPLES, ORDINARY, EDGES, AWKWARD, REAL = (
    [inputs.with_only(call, 0, 2, 3) for call in calls]
    for calls in (
        inputs.EXAMPLES,
        inputs.ORDINARY,
        inputs.EDGES,
        inputs.AWKWARD,
        [real_data.SAMPLE, real_data.TEST_SET, inputs.LARGE_CASE],
    )
)
question = Question(reference.predict, examples=EXAMPLES)


@test_case(name="public examples", points=0)
def public(env: Env) -> None:
    question.check_examples(env)


@test_case(name="ordinary data, to 1%", points=3, hidden=True)
def ordinary(env: Env) -> None:
    question.check(env, ORDINARY, within=inputs.ROUGHLY)


@test_case(name="one row, one feature, square and wide", points=2, hidden=True)
def edges(env: Env) -> None:
    question.check(env, EDGES)


@test_case(name="extreme and special values", points=2, hidden=True)
def awkward(env: Env) -> None:
    question.check(env, AWKWARD)


@test_case(name=real_data.NAME, points=2, hidden=True)
def real(env: Env) -> None:
    question.check(env, REAL)


@test_case(name="right, with arguments unchanged", points=1, hidden=True)
def unchanged(env: Env) -> None:
    question.check(env, EXAMPLES, unchanged=True)
    question.check(env, ORDINARY[:1], unchanged=True)


question.mistake(
    "bias-dropped", "Every prediction is off by `b`. Is it used?", lambda X, w, b: X @ w
)
question.mistake("bias-sign", "`b` seems to have the wrong sign.", lambda X, w, b: X @ w - b)
question.mistake(
    "bias-per-feature",
    "`b` seems to be counted once per feature. Is it inside the sum?",
    lambda X, w, b: (X * w + b).sum(axis=1),
)
question.mistake(
    "bias-misplaced",
    "`b` seems to be caught up in the multiplication. Check your brackets and operators.",
    lambda X, w, b: X @ (w + b),
    lambda X, w, b: (X + b) @ w,
    lambda X, w, b: X @ w * b,
)
question.mistake(
    "elementwise-product",
    "`*` multiplies entry by entry and leaves a table. Each row must become one number.",
    lambda X, w, b: X * w + b,
)
question.mistake(
    "weights-added",
    "The weights seem to be added to the features. Each should multiply its own.",
    lambda X, w, b: (X + w).sum(axis=1) + b,
)
question.mistake(
    "wrong-axis",
    "That is one number per feature. Do you sum down the columns and not along the rows?",
    lambda X, w, b: (X * w).sum(axis=0) + b,
)
question.mistake(
    "summed-everything",
    "All the rows seem to be summed together. Each row needs its own sum.",
    lambda X, w, b: (X * w).sum() + b,
)
question.mistake(
    "mean-for-sum",
    "The weighted features seem to be averaged. They should add up.",
    lambda X, w, b: (X * w).mean(axis=1) + b,
)
question.mistake(
    "single-feature-only",
    "Only one of the features seems to count.",
    lambda X, w, b: X[:, 0] * w[0] + b,
    lambda X, w, b: X[:, -1] * w[-1] + b,
)
question.mistake(
    "feature-skipped",
    "One feature seems to be left out. Check your range or slice.",
    lambda X, w, b: X[:, 1:] @ w[1:] + b,
    lambda X, w, b: X[:, :-1] @ w[:-1] + b,
)
question.mistake(
    "weights-misaligned",
    "The weights seem to meet the wrong columns. If you added ones, is `b` on the same side?",
    lambda X, w, b: np.c_[np.ones(len(X)), X] @ np.r_[w, b],
    lambda X, w, b: np.c_[X, np.ones(len(X))] @ np.r_[b, w],
    lambda X, w, b: X @ w[::-1] + b,
)
question.mistake(
    "total-not-reset",
    "Each prediction seems to include the earlier rows. Is the total reset for each row?",
    lambda X, w, b: np.cumsum(X @ w) + b,
    lambda X, w, b: np.cumsum(X @ w + b),
)
question.mistake(
    "inputs-rescaled",
    "The features seem to be centred or standardised first. Use `X` as it is given.",
    lambda X, w, b: (X - X.mean(axis=0)) / X.std(axis=0) @ w + b,
    lambda X, w, b: (X - X.mean(axis=0)) @ w + b,
)
