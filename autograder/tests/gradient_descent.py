from dataclasses import replace
from functools import partial

import numpy as np
from otter.test_files import test_case

import gradient
import inputs
import mse_loss
import predict
import real_data
import reference
import wrong_descents as wrong
from linreg_kit.checks.question import Call, Env, Question
from linreg_lab.datasets import Array, three_houses
from slips import exact_fit

OK_FORMAT = False
name = "gradient_descent"


def run(X: Array, y: Array, lr: float, steps: int, on: str = "", /, **record: bool) -> Call:
    label = f"{on or inputs.size_label(*X.shape)}, {inputs.counted(steps, 'step')} at lr {lr:g}"
    return Call(label + "".join(f", {k}={v}" for k, v in record.items()), (X, y, lr, steps), record)


def paced(data: tuple[Array, Array], pace: float, steps: int, **record: bool) -> Call:
    """Descend at `pace` times the largest learning rate that converges on this data."""
    design = np.c_[np.ones(len(data[0])), data[0]]
    limit = 1 / np.linalg.eigvalsh(design.T @ design / len(design)).max()
    return run(data[0], data[1], float(f"{pace * limit:.2g}"), steps, **record)


def settling(y: Array) -> Call:
    """Reach the minimum to the last digit well before the end, which exposes an early stop."""
    return run(np.array([[-1.0], [1.0], [1.0], [-1.0]]), y, 0.48, 16, record=True).suggests(
        "early-stopping", "This run converges before its last step. Do you stop early?"
    )


def long(data: tuple[Array, Array], steps: int, **record: bool) -> Call:
    """Still be moving at the end of a run that is a little longer than a round number."""
    return paced(data, 2 / steps, steps, **record).suggests(
        "long-run",
        "Short runs are right. Do you cap or thin a long one, change `lr` on the way, or switch "
        "to another method?",
    )


def aimed(call: Call, above: int) -> Call:
    """Keep a long run for answers that mention such a length, and find its result in one go."""
    X, y, lr, steps = call.args
    design = np.c_[X, np.ones(len(X))]
    curvatures, axes = np.linalg.eigh(2 * design.T @ design / len(X))
    best = np.linalg.lstsq(design, y, rcond=None)[0]
    counts = np.arange(steps + 1) if call.kwargs else np.array([steps])
    path = ((1 - (1 - lr * curvatures) ** counts[:, None]) * (best @ axes)) @ axes.T
    losses = np.mean((path @ design.T - y) ** 2, axis=1)
    history = list(zip(path[:, :-1], path[:, -1], losses))
    expected = (*history[-1][:2], history if call.kwargs else [])
    return replace(call, expected=expected, aimed_at=(above, steps))


def on_many_rows(call: Call) -> Call:
    one = paced(call.args[:2], 0.5, 1)
    return replace(call, label=one.label, args=one.args)


# Worked by hand in the lesson, so these two also hold the reference to account.
FIRST_STEP = ([0.82, 0.70], 0.36)
FIRST_ENTRIES = [([0.0, 0.0], 0.0, 122 / 3), (*FIRST_STEP, 28.6568 / 3)]
one_step = partial(run, *three_houses(), 0.03, 1, "the three houses")

DIVERGING = (
    "divergence-guard",
    "The loss grows in this run, and should be left to. Do you stop, go back, or shorten the step?",
)

shown = inputs.public(3)
EXAMPLES = [
    run(*three_houses(), 0.03, 0, "the three houses").suggests(
        "wrong-start", "With zero steps, the result is the starting point: zeros, and no history."
    ),
    one_step().expecting((*FIRST_STEP, [])),
    one_step(record=True).expecting((*FIRST_STEP, FIRST_ENTRIES)),
    run(*three_houses(), 0.03, 2, "the three houses").suggests(
        "later-steps",
        "One step is right and two are not. Each step moves on from the current point, by the "
        "same `lr` and nothing but the gradient there.",
    ),
    paced(shown.data(5, 3), 0.5, 3, record=True),
    paced(shown.data(4, 1), 0.7, 6),
    paced(shown.data(2, 2), 0.3, 2),
    paced(shown.data(1, 2), 0.3, 2),
    run(*three_houses(), 0.03, 0, "the three houses", record=True),
    paced(shown.scaled("", 4, 2, 1e-3).args[:2], 0.3, 2, record=True).suggests(*inputs.SMALL),
    paced(inputs.public(11).scaled("", 4, 2, 1e-6).args[:2], 0.3, 3).suggests(*inputs.SMALL),
    paced(shown.scaled("", 4, 2, 1e3).args[:2], 0.3, 2).suggests(*inputs.LARGE),
    paced(inputs.public(8).data(131, 1), 0.5, 2).suggests(*inputs.MANY_ROWS),
    *inputs.one_change_at_a_time(one_step(), "X y lr"),
    paced(shown.data(3, 3), 20, 6, record=True).suggests(*DIVERGING),
    settling(shown.numbers(4)),
    on_many_rows(inputs.LARGE_EXAMPLE),
    aimed(long(shown.data(3, 1), 130, record=True), above=16),
    aimed(long(shown.data(3, 1), 130), above=16),
    aimed(long(shown.data(3, 1), 1030, record=True), above=130),
    aimed(long(shown.data(3, 1), 1030), above=130),
    aimed(long(shown.data(3, 1), 10_030), above=1030),
    # With targets of 0 nothing moves, so this history takes no room in the release.
    replace(
        long((three_houses()[0], np.zeros(3)), 10_030, record=True), aimed_at=(1030, 10_030)
    ).expecting((np.zeros(2), 0.0, [(np.zeros(2), 0.0, 0.0)] * 10_031)),
]
question = Question(
    reference.gradient_descent,
    examples=EXAMPLES,
    builds_on=[predict.question, mse_loss.question, gradient.question],
    parts=("w", "b", "history"),
    columns=("w", "b", "loss"),
)

tables = inputs.hidden(3)
ORDINARY = [
    paced(tables.data(11, 4), 0.4, 2),
    paced(tables.data(11, 4), 0.6, 7),
    paced(tables.data(70, 8), 0.8, 25, record=False),
]
EDGES = [
    paced(tables.data(n, d), 0.3, steps)
    for n, d, steps in [(6, 2, 0), (6, 2, 1), (1, 1, 3), (1, 4, 3), (8, 1, 5), (4, 4, 4), (3, 6, 4)]
]
AWKWARD = [
    paced(tables.data(7, 2), 1.5, 30).suggests(*DIVERGING),
    run(*tables.data(5, 2), 1.7, 3),
    paced(tables.data(7, 3), 1e-4, 5),
    paced(tables.scaled("", 9, 2, 1e5).args[:2], 0.5, 5),
    paced(tables.scaled("", 9, 2, 1e-3).args[:2], 0.5, 12),
]
HISTORY = [
    paced(tables.data(9, 3), 0.5, 4, record=True),
    paced(tables.data(9, 3), 0.5, 4, record=True),
    paced(tables.data(5, 1), 0.5, 0, record=True),
    paced(tables.data(5, 1), 0.5, 1, record=True),
    paced(tables.data(6, 2), 1.2, 12, record=True),
    settling(tables.numbers(4)),
]
LONG = [
    long(tables.data(2, 1), 1030, record=True),
    aimed(long(tables.data(2, 1), 130), above=16),
    aimed(long(tables.data(2, 1), 1030), above=130),
    aimed(long(tables.data(2, 1), 10_030), above=1030),
    # The reference works this one out, if an answer ever calls for it.
    replace(long(tables.data(2, 1), 10_030, record=True), aimed_at=(1030, 10_030)),
]
LARGE = on_many_rows(inputs.LARGE_CASE)
LR, STEPS = (real_data.FIGURES["gradient_descent"][key] for key in ("lr", "steps"))
# The long run is on the miniature, which keeps an answer written in Python loops quick to grade.
MINIATURE = real_data.miniature(real_data.Z_train, real_data.y_train)
REAL = run(*MINIATURE, LR, STEPS, f"standardised {real_data.SHORT_NAME} in miniature")
TRAINING_SET = run(
    real_data.Z_train, real_data.y_train, LR, 1, f"standardised {real_data.SHORT_NAME}"
).suggests(*inputs.REAL_DATA)
# Loose enough for a descent that converges along a slightly different path.
CONVERGED = 0.05
FIT = ["w", "b"]


@test_case(name="public examples", points=0)
def public(env: Env) -> None:
    question.check_examples(env)


@test_case(
    name="steps on ordinary data", points=8, hidden=True, success_message=question.credit_note
)
def ordinary(env: Env) -> None:
    question.check(env, [*ORDINARY, TRAINING_SET, LARGE], only=FIT)


@test_case(name="zero steps, one step and unusual shapes", points=3, hidden=True)
def edges(env: Env) -> None:
    question.check(env, EDGES, only=FIT)


@test_case(name="extreme learning rates and values", points=2, hidden=True)
def awkward(env: Env) -> None:
    question.check(env, AWKWARD, only=FIT)


@test_case(name="the recorded history", points=5, hidden=True)
def history(env: Env) -> None:
    question.check(env, HISTORY)


@test_case(name="a long run, and no history unless asked", points=2, hidden=True)
def long_run(env: Env) -> None:
    question.check(env, ORDINARY)
    question.check(env, LONG)


@test_case(name=f"scikit-learn's test score on {real_data.NAME}", points=3, hidden=True)
def real(env: Env) -> None:
    scores_well = partial(real_data.matches_scikit_learn, real_data.Z_test)
    question.check(env, [REAL], only=FIT, within=CONVERGED, also=scores_well)


@test_case(name="right, with arguments unchanged", points=2, hidden=True)
def unchanged(env: Env) -> None:
    question.check(env, EXAMPLES, unchanged=True)
    question.check(env, ORDINARY[:1], only=FIT, unchanged=True)


question.mistake(
    "non-simultaneous-update",
    "One parameter seems to move before another's gradient is taken. Take all of a step's "
    "gradients at the same point.",
    *map(wrong.descent, [wrong.b_after_w, wrong.w_after_b, wrong.weight_by_weight]),
)
question.mistake(
    "one-step-too-many",
    "That is where one more step leads. Count your loop.",
    wrong.extra_steps(lambda n: 1),
)
question.mistake(
    "one-step-too-few",
    "That is one step short. Count your loop.",
    wrong.extra_steps(lambda n: -1),
)
question.mistake(
    "single-step",
    "Only one step seems to count. Is the `return`, or the starting point, inside the loop?",
    wrong.extra_steps(lambda n: min(n, 1) - n),
)
question.mistake(
    "never-moves",
    "The parameters stay at zero. Do you keep the result of each step?",
    wrong.descent(lambda X, y, w, b, lr: (w, b)),
)
question.mistake(
    "missing-factor-2",
    "Your steps are half the size. Is the 2 missing from the gradient?",
    wrong.step_scaled(lambda X: 0.5),
)
question.mistake(
    "uphill", "Your steps go uphill. Check their sign.", wrong.step_scaled(lambda X: -1)
)
question.mistake(
    "step-scaled-by-n",
    "Your steps are off by a factor of n. The gradient is averaged over the rows exactly once.",
    wrong.step_scaled(len),
    wrong.step_scaled(lambda X: 1 / len(X)),
)
question.mistake(
    "lr-misused",
    "`lr` should scale each step exactly once, and it seems not to.",
    wrong.descent(lambda X, y, w, b, lr: wrong.right_step(X, y, w, b, 1)),
    wrong.descent(lambda X, y, w, b, lr: wrong.right_step(X, y, w, b, lr**2)),
    wrong.descent(lambda X, y, w, b, lr: wrong.right_step(X, y, w, b, 0.01)),
)
question.mistake(
    "lr-misused",
    "`lr` seems to scale the step of only one of `w` and `b`.",
    wrong.descent(wrong.with_rates(lambda lr: (lr, 1))),
    wrong.descent(wrong.with_rates(lambda lr: (1, lr))),
)
question.mistake(
    "uphill",
    "One of `w` and `b` steps uphill. Check the sign of each update.",
    wrong.descent(wrong.with_rates(lambda lr: (lr, -lr))),
    wrong.descent(wrong.with_rates(lambda lr: (-lr, lr))),
)
question.mistake(
    "bias-never-updated",
    "`b` stays at zero. It should move with `w`.",
    wrong.descent(lambda X, y, w, b, lr: (wrong.right_step(X, y, w, b, lr)[0], b)),
)
question.mistake(
    "weights-never-updated",
    "`w` stays at zero. It should move with `b`.",
    wrong.descent(lambda X, y, w, b, lr: (w, wrong.right_step(X, y, w, b, lr)[1])),
)
question.mistake(
    "step-replaces-point",
    "Each step seems to replace the parameters. It should move them from where they are.",
    wrong.descent(
        lambda X, y, w, b, lr: reference.gd_step(0 * w, 0, *reference.gradient(X, y, w, b), lr)
    ),
)
question.mistake(
    "stale-gradient",
    "Every step seems to use the first gradient. Is it recomputed inside the loop?",
    wrong.descent(
        lambda X, y, w, b, lr: reference.gd_step(w, b, *reference.gradient(X, y, 0 * w, 0), lr)
    ),
)
question.mistake(
    "per-row-updates",
    "You seem to step after every row. One step uses the gradient over all the rows.",
    wrong.descent(wrong.row_by_row(averaged=True)),
    wrong.descent(wrong.row_by_row(averaged=False)),
)
question.mistake(
    "closed-form",
    "That is the exact least-squares fit. This question wants the point that the steps reach.",
    lambda X, y, *rest, **record: (*exact_fit(X, y), []),
)
question.mistake(
    "inputs-rescaled",
    "The features seem to be centred or standardised first. Use `X` as it is given.",
    lambda X, *rest, **record: reference.gradient_descent(
        (X - X.mean(axis=0)) / X.std(axis=0), *rest, **record
    ),
    lambda X, *rest, **record: reference.gradient_descent(X - X.mean(axis=0), *rest, **record),
)
question.mistake(
    "history-aliasing",
    "Every entry shows the final `w`. They share one array, which later steps overwrite.",
    wrong.logging(lambda log: [(log[-1][0], b, loss) for _, b, loss in log]),
    wrong.logging(lambda log: [log[0]] + [(log[-1][0], b, loss) for _, b, loss in log[1:]]),
)
question.mistake(
    "history-aliasing",
    "Every entry shows the final `b`. Is it an array, which later steps overwrite?",
    wrong.logging(lambda log: [(w, log[-1][1], loss) for w, _, loss in log]),
)
question.mistake(
    "history-missing-start",
    "The starting point is missing from the history.",
    wrong.logging(lambda log: log[1:]),
)
question.mistake(
    "history-missing-end",
    "The final point is missing from the history.",
    wrong.logging(lambda log: log[:-1]),
)
question.mistake(
    "history-shifted",
    "One end of the history is missing and the other is there twice. When do you record?",
    wrong.logging(lambda log: log[1:] + log[-1:]),
    wrong.logging(lambda log: log[:1] + log[:-1]),
)
question.mistake(
    "history-stale-loss",
    "Each loss belongs to a neighbouring entry. Compute it at the `w` and `b` stored beside it.",
    wrong.logging(lambda log: [(w, b, old[2]) for (w, b, _), old in zip(log, log[:1] + log)]),
    wrong.logging(lambda log: [(w, b, new[2]) for (w, b, _), new in zip(log, log[1:] + log[-1:])]),
)
question.mistake(
    "history-loss-only",
    "The history holds bare losses.",
    wrong.logging(lambda log: [loss for _, _, loss in log]),
)
question.mistake(
    "history-field-order",
    "The values are right, but each entry's order is (w, b, loss).",
    wrong.logging(lambda log: [(loss, w, b) for w, b, loss in log]),
    wrong.logging(lambda log: [(b, w, loss) for w, b, loss in log]),
    wrong.logging(lambda log: [(w, loss, b) for w, b, loss in log]),
)
question.mistake(
    "half-mse",
    "The recorded loss is half of ours, which has no factor of 1/2.",
    wrong.logging(lambda log: [(w, b, loss / 2) for w, b, loss in log]),
)
question.mistake(
    "history-empty",
    "Nothing is recorded. Are the entries added to the list that you return?",
    wrong.logging(lambda log: []),
)
question.mistake(
    "record-ignored",
    "The history must stay empty unless `record` is true, and it is false by default.",
    *map(wrong.unrecorded, [slice(None), slice(-1, None), slice(1), slice(-1)]),
)
