"""The cases of every question that scores a given model with one number."""

from collections.abc import Callable, Sequence
from functools import partial

from otter.test_files import test_case

import inputs
import real_data
from linreg_kit.checks.question import Call, Env, Question

Check = Callable[[Env], None]


def metric_cases(
    run: Callable[[Check, Env], None],
    question: Question,
    examples: Sequence[Call] = inputs.EXAMPLES,
    edges: Sequence[Call] = inputs.EDGES,
    awkward: Sequence[Call] = inputs.AWKWARD,
    scikit_learn: float | None = None,
) -> dict[str, test_case]:
    """Return the cases by name, for a test file's globals, which is where Otter looks.

    `run` only calls its check. It comes from the test file because stock Otter quotes a failing
    case's line number from that file, and a number from this one could land on a formula.
    `scikit_learn` is that library's result on the real test set, if it has one.
    """
    cases = [test_case("public examples", points=0)(partial(run, question.check_examples))]

    def hidden(name: str, points: float, check: Check, note: str | None = None) -> None:
        case = test_case(name, points, hidden=True, success_message=note)
        cases.append(case(partial(run, check)))

    def on(calls: Sequence[Call], within: float | None = None) -> Check:
        return lambda env: question.check(env, calls, within=within)

    def unchanged(env: Env) -> None:
        question.check(env, examples, unchanged=True)
        question.check(env, inputs.ORDINARY[:1], unchanged=True)

    real = real_data.NAME if scikit_learn is None else f"scikit-learn on {real_data.NAME}"
    test_set = real_data.TEST_SET.expecting(scikit_learn)
    hidden("ordinary data, to 1%", 3, on(inputs.ORDINARY, inputs.ROUGHLY), question.credit_note)
    hidden("unusual shapes", 2, on(edges))
    hidden("extreme values, poor and perfect fits", 2, on(awkward))
    hidden(real, 2, on([real_data.SAMPLE, test_set, inputs.LARGE_CASE]))
    hidden("right, with arguments unchanged", 1, unchanged)
    return {f"case_{number}": case for number, case in enumerate(cases)}
