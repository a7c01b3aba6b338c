from dataclasses import replace

import numpy as np
from otter.test_files import test_case

import inputs
import mse_loss
import predict
import real_data
import reference
from linreg_kit.checks.question import Call, Env, Question
from linreg_lab.datasets import Array
from slips import BROADCAST, add_prediction_slips, add_row_slips, all_pairs, residuals

OK_FORMAT = False
name = "gradient"


def finite_differences(X: Array, y: Array, w: Array, b: float) -> tuple[Array, float]:
    """Central differences are exact for a quadratic, so a long step only reduces rounding."""
    loss, step = reference.mse_loss, float(np.abs(y).max())
    slopes = [(loss(X, y, w + e, b) - loss(X, y, w - e, b)) / 2 for e in np.eye(len(w))]
    return np.array(slopes), (loss(X, y, w, b + step) - loss(X, y, w, b - step)) / (2 * step)


EXAMPLES = [call.expecting(finite_differences(*call.args)) for call in inputs.EXAMPLES]
question = Question(
    reference.gradient,
    examples=EXAMPLES,
    builds_on=[predict.question, mse_loss.question],
    parts=("grad_w", "grad_b"),
    source="the slope of the loss, which finite differences confirm",
)


def off_the_fit(call: Call) -> Call:
    """At the best fit the gradient is mostly rounding error, which right methods need not share."""
    X, y, w, b = call.args
    return replace(call, args=(X, y, 0.9 * w, b))


REAL = [off_the_fit(real_data.SAMPLE), off_the_fit(real_data.TEST_SET), inputs.LARGE_CASE]


@test_case(name="public examples", points=0)
def public(env: Env) -> None:
    question.check_examples(env)


@test_case(
    name="grad_w on ordinary data, to 1%",
    points=6,
    hidden=True,
    success_message=question.credit_note,
)
def weights(env: Env) -> None:
    question.check(env, inputs.ORDINARY, only=["grad_w"], within=inputs.ROUGHLY)


@test_case(name="grad_b on ordinary data, to 1%", points=4, hidden=True)
def intercept(env: Env) -> None:
    question.check(env, inputs.ORDINARY, only=["grad_b"], within=inputs.ROUGHLY)


@test_case(name="unusual shapes", points=3, hidden=True)
def edges(env: Env) -> None:
    question.check(env, inputs.EDGES)


@test_case(name="extreme values, poor and perfect fits", points=3, hidden=True)
def awkward(env: Env) -> None:
    question.check(env, inputs.AWKWARD)


@test_case(name=real_data.NAME, points=2, hidden=True)
def real(env: Env) -> None:
    question.check(env, REAL)


@test_case(name="right, with arguments unchanged", points=2, hidden=True)
def unchanged(env: Env) -> None:
    question.check(env, EXAMPLES, unchanged=True)
    question.check(env, inputs.ORDINARY[:1], unchanged=True)


right = reference.gradient


def times(factor: float, slopes: tuple[Array, float]) -> tuple[Array, float]:
    return factor * slopes[0], factor * slopes[1]


def from_errors(X: Array, errors: Array) -> tuple[Array, float]:
    return 2 * errors @ X / len(X), 2 * float(errors.mean())


question.mistake(
    "missing-factor-2",
    "That is half the right value. What does differentiating a square bring down?",
    lambda *args: times(0.5, right(*args)),
    lambda *args: (right(*args)[0], right(*args)[1] / 2),
)
question.mistake(
    "sign",
    "The size is right and the sign is not. The gradient points uphill: check which way round "
    "your residual is.",
    lambda *args: times(-1, right(*args)),
)
question.mistake(
    "square-kept",
    "The residuals seem to be still squared after differentiating.",
    lambda X, *rest: from_errors(X, residuals(X, *rest) ** 2),
)
question.mistake(
    "absolute-residual",
    "The residuals seem to lose their sign, which is what gives the direction.",
    lambda X, *rest: from_errors(X, np.abs(residuals(X, *rest))),
)
question.mistake(
    "sign-of-residual",
    "Only the sign of each residual seems to count. That is the gradient of an absolute error.",
    lambda X, *rest: from_errors(X, np.sign(residuals(X, *rest))),
    lambda X, *rest: from_errors(X, np.sign(residuals(X, *rest)) / 2),
)
question.mistake(
    "targets-unused",
    "The targets do not seem to be subtracted from the predictions.",
    lambda X, y, w, b: right(X, 0 * y, w, b),
)
question.mistake(
    "features-unused",
    "The features seem to be missing. How much does a prediction move when one weight does?",
    lambda X, y, w, b: (right(X, y, w, b)[1] * w, right(X, y, w, b)[1]),
    lambda X, y, w, b: (np.full(len(w), right(X, y, w, b)[1]), right(X, y, w, b)[1]),
)
question.mistake(
    "averaged-too-early",
    "Each residual should meet its own row. Are they averaged first, or broadcast as a column?",
    lambda X, y, w, b: (right(X, y, w, b)[1] * X.mean(axis=0), right(X, y, w, b)[1]),
    lambda X, y, w, b: (right(X, y, w, b)[1] * X.sum(axis=0), right(X, y, w, b)[1]),
)
question.mistake(
    "summed-everything",
    "All the weights' slopes seem to be added together. Each weight needs its own.",
    lambda X, y, w, b: (np.full(len(w), right(X, y, w, b)[0].sum()), right(X, y, w, b)[1]),
    lambda X, y, w, b: (right(X, y, w, b)[0].sum(), right(X, y, w, b)[1]),
)
question.mistake(
    "total-not-reset",
    "Each slope seems to include the earlier ones. Is the total reset for each weight?",
    lambda *args: (np.cumsum(right(*args)[0]), right(*args)[1]),
)
question.mistake(
    "loss-for-residual",
    "The loss seems to stand where each row's own residual should.",
    lambda X, *rest: from_errors(X, np.full(len(X), reference.mse_loss(X, *rest))),
)
question.mistake(
    "reshape-for-transpose",
    "`X` seems to be reshaped where it should be transposed. Reshaping keeps the reading order.",
    lambda X, *rest: from_errors(X.reshape(X.shape[::-1]).T, residuals(X, *rest)),
)
question.mistake(
    "inputs-rescaled",
    "The features seem to be centred. Use `X` as it is given.",
    lambda X, *rest: from_errors(X - X.mean(axis=0), residuals(X, *rest)),
)
question.mistake(
    "normalised",
    "The direction is right but it has length 1. Return the gradient at its own size.",
    lambda *args: times(1 / float(np.linalg.norm(right(*args)[0])), right(*args)),
)
question.mistake(
    *BROADCAST, lambda X, *rest: (2 * X.T @ all_pairs(X, *rest) / len(X), right(X, *rest)[1])
)
add_prediction_slips(question)
add_row_slips(question)
