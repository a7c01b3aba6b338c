import numpy as np

import inputs
import mse_loss
import predict
import real_data
import reference
from linreg_kit.checks.question import Env, Question
from linreg_lab.datasets import Array
from metric_cases import Check, metric_cases
from slips import BROADCAST, add_prediction_slips, add_refit_slip, all_pairs, residuals

OK_FORMAT = False
name = "r2_score"

EXAMPLES = inputs.for_r2(inputs.EXAMPLES)
question = Question(
    reference.r2_score, examples=EXAMPLES, builds_on=[predict.question, mse_loss.question]
)


def run(check: Check, env: Env) -> None:
    check(env)


CASES = metric_cases(
    run,
    question,
    EXAMPLES,
    inputs.for_r2(inputs.EDGES),
    inputs.for_r2(inputs.AWKWARD),
    scikit_learn=real_data.SCIKIT_LEARN["test_r2"],
)
globals().update(CASES)


def correlation(X: Array, y: Array, w: Array, b: float) -> float:
    return float(np.corrcoef(X @ w + b, y)[0, 1])


right, mse = reference.r2_score, reference.mse_loss
question.mistake(
    "squared-correlation",
    "That is the squared correlation, which equals R\u00b2 only at the best fit.",
    lambda *args: correlation(*args) ** 2,
)
question.mistake("correlation", "That is the correlation, a different measure.", correlation)
question.mistake(
    "roles-swapped",
    "The baseline seems to be the spread of the predictions. It should not depend on the model.",
    lambda X, y, w, b: 1 - mse(X, y, w, b) / np.var(X @ w),
)
question.mistake(
    "baseline-from-predictions",
    "The baseline seems to use the predictions. It should not depend on the model.",
    lambda X, y, w, b: 1 - mse(X, y, w, b) / np.mean((y - np.mean(X @ w + b)) ** 2),
    lambda X, y, w, b: 1 - mse(X, y, w, b) / np.mean((X @ w + b - y.mean()) ** 2),
)
question.mistake(
    "explained-ratio",
    "That is built on how much the predictions vary. R\u00b2 depends on how far they miss.",
    lambda X, y, w, b: np.mean((X @ w + b - y.mean()) ** 2) / y.var(),
    lambda X, y, w, b: np.var(X @ w) / y.var(),
    lambda X, y, w, b: 1 / (1 + mse(X, y, w, b) / np.mean((X @ w + b - y.mean()) ** 2)),
    lambda X, y, w, b: 1 - np.mean((X @ w + b - y.mean()) ** 2) / y.var(),
)
question.mistake(
    "variance-for-mse",
    "That uses the variance of the residuals, which forgives a constant error.",
    lambda X, y, w, b: 1 - residuals(X, y, w, b).var() / y.var(),
)
question.mistake(
    "missing-one-minus",
    "That is the share left unexplained. A perfect fit should score 1.",
    lambda *args: 1 - right(*args),
)
question.mistake(
    "brackets-misplaced",
    "The 1 seems to be inside the fraction. Check your brackets.",
    lambda X, y, w, b: (1 - mse(X, y, w, b)) / y.var(),
    lambda X, y, w, b: (1 / len(y) - mse(X, y, w, b)) / y.var(),
)
question.mistake(
    "ratio-inverted",
    "The fraction seems to be upside down.",
    lambda X, y, w, b: 1 - y.var() / mse(X, y, w, b),
)
question.mistake(
    "baseline-uncentred",
    "The baseline seems to measure `y` from zero. What would a model with no features predict?",
    lambda X, y, w, b: 1 - mse(X, y, w, b) / np.mean(y**2),
)
question.mistake(
    "baseline-from-features",
    "The baseline seems to use `X`. It depends on `y` alone.",
    lambda X, y, w, b: 1 - mse(X, y, w, b) / X.var(),
    lambda X, y, w, b: 1 - mse(X, y, w, b) / X.var() / len(w),
    lambda X, y, w, b: 1 - mse(X, y, w, b) / np.mean((y - X.mean()) ** 2),
)
question.mistake(
    "baseline-from-residuals",
    "The baseline seems to be the spread of the residuals. Has `y` been overwritten?",
    lambda *args: 1 - mse(*args) / residuals(*args).var(),
)
question.mistake(
    "baseline-median",
    "The baseline seems to measure `y` from its median.",
    lambda X, y, w, b: 1 - mse(X, y, w, b) / np.mean((y - np.median(y)) ** 2),
)
question.mistake(
    "n-minus-one",
    "One side of the fraction seems divided by n and the other by n - 1.",
    lambda X, y, w, b: 1 - mse(X, y, w, b) / y.var(ddof=1),
    lambda X, y, w, b: 1 - mse(X, y, w, b) / y.var() * len(y) / (len(y) - 1),
)
question.mistake(
    "sum-mixed-with-mean",
    "One side of the fraction seems to be a sum and the other a mean.",
    lambda X, y, w, b: 1 - mse(X, y, w, b) / y.var() * len(y),
    lambda X, y, w, b: 1 - mse(X, y, w, b) / y.var() / len(y),
)
question.mistake(
    "not-squared",
    "Part of the fraction is not in squared units. Look for a root, a norm, `std` or `abs`.",
    lambda X, y, w, b: 1 - mse(X, y, w, b) / y.std(),
    lambda X, y, w, b: 1 - np.sqrt(mse(X, y, w, b)) / y.std(),
    lambda X, y, w, b: 1 - np.sqrt(mse(X, y, w, b)) / y.var(),
    lambda X, y, w, b: 1 - reference.mae(X, y, w, b) / np.abs(y - y.mean()).mean(),
)
question.mistake(
    "half-mse",
    "The residual part seems to be halved.",
    lambda X, y, w, b: 1 - mse(X, y, w, b) / y.var() / 2,
)
question.mistake(
    "square-of-sum",
    "Do you add the residuals up before squaring?",
    lambda X, y, w, b: 1 - residuals(X, y, w, b).sum() ** 2 / (len(y) * y.var()),
)
question.mistake(
    "adjusted-r2",
    "That is adjusted R\u00b2. This question wants no correction for the number of features.",
    reference.adjusted_r2,
)
question.mistake(
    "mean-of-ratios",
    "Do you divide row by row? Total each side first, then divide once.",
    lambda X, y, w, b: 1 - np.mean(residuals(X, y, w, b) ** 2 / (y - y.mean()) ** 2),
    lambda X, y, w, b: 1 - np.sum(residuals(X, y, w, b) ** 2 / (y - y.mean()) ** 2),
)
question.mistake(
    "last-row-only",
    "Only the last row counts in one of the sums, or both. Does the loop accumulate?",
    lambda X, y, w, b: 1 - residuals(X, y, w, b)[-1] ** 2 / (y[-1] - y.mean()) ** 2,
    lambda X, y, w, b: 1 - residuals(X, y, w, b)[-1] ** 2 / (len(y) * y.var()),
    lambda X, y, w, b: 1 - len(y) * mse(X, y, w, b) / (y[-1] - y.mean()) ** 2,
)
question.mistake(
    "square-misplaced",
    "A square seems to apply to one side of a subtraction alone. Check your brackets.",
    lambda X, y, w, b: 1 - mse(X, y, w, b) / np.mean(y - y.mean() ** 2),
    lambda X, y, w, b: 1 - np.mean(y - (X @ w + b) ** 2) / y.var(),
    lambda X, y, w, b: 1 - np.mean(X @ w + b - y**2) / y.var(),
    lambda X, y, w, b: 1 - np.mean(y - (X @ w + b) ** 2) / np.mean(y - y.mean() ** 2),
)
question.mistake(
    "not-squared",
    "The residuals do not seem to be squared.",
    lambda X, y, w, b: 1 - residuals(X, y, w, b).mean() / y.var(),
    lambda X, y, w, b: 1 + residuals(X, y, w, b).mean() / y.var(),
    lambda X, y, w, b: 1 - reference.mae(X, y, w, b) / y.var(),
)
question.mistake(
    "squared",
    "Something seems to be squared twice. The sums hold squares already.",
    lambda X, y, w, b: 1 - (mse(X, y, w, b) / y.var()) ** 2,
    lambda X, y, w, b: 1 - mse(X, y, w, b) ** 2 / y.var(),
    lambda X, y, w, b: 1 - mse(X, y, w, b) / y.var() ** 2,
)
question.mistake(
    "wrong-operator",
    "The two sums seem right, but not how they are put together. Compare with the formula.",
    lambda *args: 2 - right(*args),
    lambda X, y, w, b: 1 - mse(X, y, w, b) * y.var() * len(y) ** 2,
    lambda X, y, w, b: (y.var() - mse(X, y, w, b)) * len(y),
    lambda X, y, w, b: y.var() / mse(X, y, w, b),
    lambda X, y, w, b: y.var() / mse(X, y, w, b) - 1,
)
question.mistake(
    "baseline-sum",
    "The baseline seems to measure `y` from its total, and not from its mean.",
    lambda X, y, w, b: 1 - mse(X, y, w, b) / np.mean((y - y.sum()) ** 2),
)
question.mistake(
    "negative-hidden",
    "R\u00b2 is negative when a model is worse than the mean. Do you clip it or drop the sign?",
    lambda *args: max(right(*args), 0.0),
    lambda *args: abs(right(*args)),
)
question.mistake(
    "percent", "That is a percentage. Return the fraction.", lambda *args: 100 * right(*args)
)
question.mistake(
    *BROADCAST,
    lambda X, y, w, b: 1 - np.mean(all_pairs(X, y, w, b) ** 2) / y.var(),
    lambda X, y, w, b: 1 - np.mean(all_pairs(X, y, w, b) ** 2) / y.var() * len(y),
)
add_prediction_slips(question)
add_refit_slip(question)
