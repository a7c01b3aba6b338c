import numpy as np

import inputs
import mse_loss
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
name = "rmse"

question = Question(
    reference.rmse, examples=inputs.EXAMPLES, builds_on=[predict.question, mse_loss.question]
)


def run(check: Check, env: Env) -> None:
    check(env)


CASES = metric_cases(run, question, scikit_learn=real_data.SCIKIT_LEARN["test_mse"] ** 0.5)
globals().update(CASES)


right = reference.rmse
question.mistake("root-missing", "That is still in squared units.", reference.mse_loss)
question.mistake(
    "root-too-early",
    "That is the mean absolute error. Is the root taken row by row, before the mean?",
    reference.mae,
)
question.mistake(
    "divisor-outside-root",
    "The division by n seems to come after the root.",
    lambda X, y, w, b: right(X, y, w, b) / np.sqrt(len(y)),
)
question.mistake(
    "sum-for-mean",
    "Did you total the squared errors without averaging over the rows?",
    lambda X, y, w, b: right(X, y, w, b) * np.sqrt(len(y)),
)
question.mistake(
    "half-mse", "There seems to be a 1/2 under the root.", lambda *args: right(*args) / np.sqrt(2)
)
question.mistake(
    "root-misspelt",
    "That is a square or a half, not a root. Check the power and its brackets.",
    lambda *args: reference.mse_loss(*args) / 2,
    lambda *args: reference.mse_loss(*args) ** 2,
)
question.mistake(
    "n-minus-one",
    "It seems divided by one less than the number of rows.",
    lambda X, y, w, b: right(X, y, w, b) * np.sqrt(len(y) / (len(y) - 1)),
)
question.mistake(
    "std-for-rmse",
    "That is the standard deviation of the residuals, which forgives a constant error.",
    lambda *args: residuals(*args).std(),
)
question.mistake(*BROADCAST, lambda *args: np.sqrt(np.mean(all_pairs(*args) ** 2)))
add_prediction_slips(question)
add_refit_slip(question)
add_row_slips(question)
