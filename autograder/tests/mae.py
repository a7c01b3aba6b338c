import numpy as np
from otter.test_files import test_case

import housing
import inputs
import predict
import reference
from linreg_kit.checks.question import Env, Question
from slips import (
    BROADCAST,
    add_prediction_slips,
    add_refit_slip,
    add_row_slips,
    all_pairs,
    residuals,
)

OK_FORMAT = False
name = "mae"

question = Question(reference.mae, examples=inputs.EXAMPLES, builds_on=[predict.question])
MEAN_ABSOLUTE_ERROR = housing.TEST_SET.expecting(housing.SCIKIT_LEARN["test_mae"])


@test_case(name="public examples", points=0)
def public(env: Env) -> None:
    question.check_examples(env)


@test_case(name="ordinary data, to 1%", points=3, hidden=True, success_message=question.credit_note)
def ordinary(env: Env) -> None:
    question.check(env, inputs.ORDINARY, within=inputs.ROUGHLY)


@test_case(name="unusual shapes", points=2, hidden=True)
def edges(env: Env) -> None:
    question.check(env, inputs.EDGES)


@test_case(name="extreme values, poor and perfect fits", points=2, hidden=True)
def awkward(env: Env) -> None:
    question.check(env, inputs.AWKWARD)


@test_case(name="scikit-learn on California housing", points=2, hidden=True)
def california(env: Env) -> None:
    question.check(env, [housing.SAMPLE, MEAN_ABSOLUTE_ERROR])


@test_case(name="right, with arguments unchanged", points=1, hidden=True)
def unchanged(env: Env) -> None:
    question.check(env, inputs.EXAMPLES, unchanged=True)


question.mistake(
    "errors-cancel",
    "Errors of opposite sign seem to cancel. Is each one made positive before the mean?",
    lambda *args: residuals(*args).mean(),
    lambda *args: -residuals(*args).mean(),
    lambda *args: abs(residuals(*args).mean()),
)
question.mistake(
    "errors-squared",
    "The errors seem to be squared. Here each counts in proportion to its size.",
    reference.mse_loss,
    reference.rmse,
)
question.mistake(
    "median-for-mean",
    "That is the median absolute error.",
    lambda *args: np.median(np.abs(residuals(*args))),
)
question.mistake(
    "abs-misplaced",
    "Predictions and targets seem to be made positive before they are subtracted.",
    lambda X, y, w, b: np.mean(np.abs(X @ w + b) - np.abs(y)),
    lambda X, y, w, b: np.mean(np.abs(y) - np.abs(X @ w + b)),
)
question.mistake(
    "relative-error",
    "Each error seems divided by its target. This one stays in the units of `y`.",
    lambda X, y, w, b: np.mean(np.abs(residuals(X, y, w, b) / y)),
)
question.mistake(*BROADCAST, lambda *args: np.mean(np.abs(all_pairs(*args))))
add_prediction_slips(question)
add_refit_slip(question)
add_row_slips(question)
