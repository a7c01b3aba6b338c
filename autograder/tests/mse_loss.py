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
name = "mse_loss"

question = Question(reference.mse_loss, examples=inputs.EXAMPLES, builds_on=[predict.question])


def run(check: Check, env: Env) -> None:
    check(env)


CASES = metric_cases(run, question, scikit_learn=real_data.SCIKIT_LEARN["test_mse"])
globals().update(CASES)


right = reference.mse_loss
question.mistake(
    "half-mse",
    "That is half the right value. Some courses put 1/2 in the loss; ours does not.",
    lambda *args: right(*args) / 2,
)
question.mistake(
    "sum-for-mean",
    "Did you total the squared errors without averaging over the rows?",
    lambda X, y, w, b: right(X, y, w, b) * len(y),
    lambda X, y, w, b: right(X, y, w, b) * len(y) / 2,
)
question.mistake(
    "root-taken",
    "Is there a square root, perhaps inside a norm? The loss stays in squared units.",
    lambda *args: np.sqrt(right(*args)),
    lambda *args: np.linalg.norm(residuals(*args)),
    lambda X, y, w, b: np.linalg.norm(residuals(X, y, w, b)) / len(y),
)
question.mistake(
    "mae-for-mse",
    "That is the mean absolute error. Large errors should count for more.",
    reference.mae,
)
question.mistake(
    "not-squared",
    "The residuals do not seem to be squared, so errors of opposite sign cancel.",
    lambda *args: residuals(*args).mean(),
    lambda *args: -residuals(*args).mean(),
    lambda *args: 2 * residuals(*args).mean(),
    lambda *args: -2 * residuals(*args).mean(),
)
question.mistake(
    "square-of-sum",
    "Do you add the residuals up before squaring? Errors of opposite sign then cancel.",
    lambda *args: residuals(*args).mean() ** 2,
    lambda X, y, w, b: residuals(X, y, w, b).sum() ** 2 / len(y),
)
question.mistake(
    "square-misplaced",
    "The square seems to apply to the predictions or targets alone. Check your brackets.",
    lambda X, y, w, b: np.mean(y - (X @ w + b) ** 2),
    lambda X, y, w, b: np.mean(X @ w + b - y**2),
    lambda X, y, w, b: np.mean((X @ w + b) ** 2 - y**2),
    lambda X, y, w, b: np.mean(y**2 - (X @ w + b) ** 2),
    lambda X, y, w, b: np.mean(np.abs(y**2 - (X @ w + b) ** 2)),
)
question.mistake(
    "variance-for-mse",
    "That is the variance of the residuals, which forgives a constant error.",
    lambda *args: residuals(*args).var(),
)
question.mistake(
    "compared-with-mean",
    "One side of the subtraction seems to be a mean. Each prediction meets its own target.",
    lambda X, y, w, b: np.mean((X @ w + b - y.mean()) ** 2),
    lambda X, y, w, b: np.mean((np.mean(X @ w + b) - y) ** 2),
    lambda X, y, w, b: y.var(),
)
question.mistake(
    "largest-for-mean",
    "That is the largest squared error.",
    lambda *args: np.max(residuals(*args) ** 2),
)
question.mistake(
    "relative-error",
    "The errors seem to be measured relative to the targets. Leave them in their own units.",
    lambda X, y, w, b: np.mean((residuals(X, y, w, b) / y) ** 2),
    lambda X, y, w, b: right(X, y, w, b) / y.var(),
)
question.mistake(
    "median-for-mean",
    "That is the median of the squared errors.",
    lambda *args: np.median(residuals(*args) ** 2),
)
question.mistake(
    "ties-merged",
    "Equal errors seem to count only once. Are they kept in a set or a dictionary?",
    lambda X, y, w, b: np.unique(residuals(X, y, w, b) ** 2).sum() / len(y),
    lambda *args: np.unique(residuals(*args) ** 2).mean(),
)
question.mistake(
    "degrees-of-freedom",
    "The divisor seems to be reduced by the number of parameters. The loss is a plain mean.",
    lambda X, y, w, b: right(X, y, w, b) * len(y) / (len(y) - len(w)),
    lambda X, y, w, b: right(X, y, w, b) * len(y) / (len(y) - len(w) - 1),
)
question.mistake(
    *BROADCAST,
    lambda *args: np.mean(all_pairs(*args) ** 2),
    lambda X, y, w, b: np.sum(all_pairs(X, y, w, b) ** 2) / len(y),
)
add_prediction_slips(question)
add_refit_slip(question)
add_row_slips(question)
