import numpy as np

import inputs
import predict
import real_data
import reference
from linreg_kit.checks.question import Env, Question
from metric_cases import Check, metric_cases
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


def run(check: Check, env: Env) -> None:
    check(env)


CASES = metric_cases(run, question, scikit_learn=real_data.SCIKIT_LEARN["test_mae"])
globals().update(CASES)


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
