from collections.abc import Callable

import inputs
import mse_loss
import predict
import r2_score
import reference
from linreg_kit.checks.question import Env, Question
from metric_cases import Check, metric_cases
from slips import add_prediction_slips, add_refit_slip

OK_FORMAT = False
name = "adjusted_r2"

EXAMPLES = inputs.with_spare_rows(inputs.for_r2(inputs.EXAMPLES), 2)
EDGES = inputs.hidden(4).shaped((3, 1), (9, 1), (6, 4), (14, 12))
question = Question(
    reference.adjusted_r2,
    examples=EXAMPLES,
    builds_on=[predict.question, mse_loss.question, r2_score.question],
)


def run(check: Check, env: Env) -> None:
    check(env)


CASES = metric_cases(run, question, EXAMPLES, EDGES, inputs.for_r2(inputs.AWKWARD))
globals().update(CASES)


def with_factor(factor: Callable[[int, int], float]) -> Callable[..., float]:
    return lambda X, *rest: 1 - (1 - reference.r2_score(X, *rest)) * factor(*X.shape)


right = reference.adjusted_r2
question.mistake("not-adjusted", "That is the plain R\u00b2.", reference.r2_score)
question.mistake(
    "parameter-count",
    "The count of fitted parameters seems off by one. The intercept counts exactly once.",
    with_factor(lambda n, d: (n - 1) / (n - d)),
    with_factor(lambda n, d: (n - 1) / (n - d - 2)),
    with_factor(lambda n, d: (n - 1) / (n - d + 1)),
    with_factor(lambda n, d: n / (n - d - 1)),
    with_factor(lambda n, d: n / (n - d)),
)
question.mistake(
    "factor-inverted",
    "The correction seems upside down: more features should lower the score.",
    with_factor(lambda n, d: (n - d - 1) / (n - 1)),
)
question.mistake(
    "rows-features-swapped",
    "The numbers of rows and of features seem to be swapped.",
    with_factor(lambda d, n: (n - 1) / (n - d - 1)),
)
question.mistake(
    "wrong-share-corrected",
    "The correction seems applied to the explained share. It belongs to the unexplained one.",
    lambda X, *rest: reference.r2_score(X, *rest) * (len(X) - 1) / (len(X) - X.shape[1] - 1),
    lambda X, *rest: 1 - reference.r2_score(X, *rest) * (len(X) - 1) / (len(X) - X.shape[1] - 1),
)
question.mistake(
    "missing-one-minus",
    "That is the share left unexplained. A perfect fit should score 1.",
    lambda *args: 1 - right(*args),
)
add_prediction_slips(question)
add_refit_slip(question)
