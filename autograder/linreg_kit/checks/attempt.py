"""Runs an answer on examples, wherever the answer lives. This is all that a self-check does."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from .compare import difference
from .diagnose import diagnose
from .local import follow_here, observe_here
from .names import sizes_mentioned
from .needs import noting_needs
from .observe import Outcome, Remote
from .spec import Example, Mistake, Spec
from .stand_ins import Env, Function
from .trial import Trial


def worth_making(env: Env, name: str, calls: Sequence[Any]) -> list[Any]:
    """Leave out each call that is aimed at sizes which the answer does not mention."""
    answer = env.get(name)
    sizes = answer.sizes if isinstance(answer, Remote) else sizes_mentioned(answer, env)
    return [c for c in calls if not c.aimed_at or any(n in range(*c.aimed_at) for n in sizes)]


def attempt(
    env: Env,
    spec: Spec,
    examples: Sequence[Example],
    helpers: Mapping[str, Function] | None = None,
    only: Collection[int] = (),
) -> Iterator[Trial]:
    """Yield lazily, so that a caller who stops at a failure is spared the large inputs after it."""
    answer, helpers, tiny = env.get(spec.name), helpers or {}, examples is spec.examples

    def judged(calls: Sequence[Example]) -> Iterator[Trial]:
        if isinstance(answer, Remote):
            outcomes = answer.observe(calls, helpers, tiny)
        else:
            outcomes = observe_here(env, spec, calls, helpers, tiny)
        return map(partial(_judged, spec, only), calls, outcomes)

    if not tiny:
        yield from judged(examples)
        return
    yield from (trials := list(judged([example for example in examples if not example.aimed_at])))
    # A slip in a shape could make a table of gigabytes out of a large example.
    aimed = [example for example in worth_making(env, spec.name, examples) if example.aimed_at]
    if aimed and not any(trial.wrong for trial in trials):
        yield from judged(aimed)


def _judged(spec: Spec, only: Collection[int], example: Example, outcome: Outcome) -> Trial:
    if outcome.error:
        trial = Trial(example, outcome, None)
        # An aimed call looks for a change of method. A right method may be too slow or too
        # deep for it.
        strained = trial.stopped or outcome.error.family == "RecursionError"
        return Trial(example, Outcome(), None) if example.aimed_at and strained else trial
    tolerance = replace(spec.tolerance, atol=0) if example.minute else spec.tolerance
    return Trial(example, outcome, difference(outcome.value, example.expected, tolerance, only))


def _trace_of(env: Env, spec: Spec, failed: Trial) -> list[str]:
    answer, skipped = env.get(spec.name), [other.name for other in spec.builds_on]
    if isinstance(answer, Remote):
        outcome = answer.follow(failed.example, skipped)
    else:
        outcome = follow_here(env, spec.name, failed.example, skipped)
    # An answer that keeps something between calls may take another path this time.
    again = _judged(spec, (), failed.example, outcome)
    return outcome.trace if again.manner == failed.manner else []


def attempt_examples(
    env: Env, spec: Spec, helpers: Mapping[str, Function] | None = None
) -> list[Trial]:
    """Run the public examples, and if one goes wrong, run them again to see if it is steady."""
    trials = list(attempt(env, spec, spec.examples, helpers))
    if any(trial.difference for trial in trials):
        trials += attempt(env, spec, spec.examples, helpers)
    return trials


def passes(env: Env, spec: Spec) -> bool:
    answer = env.get(spec.name)
    if isinstance(answer, Remote) and answer.passes is not None:
        return answer.passes
    passed = not any(trial.fails for trial in attempt(env, spec, spec.examples))
    if isinstance(answer, Remote):
        answer.passes = passed
    return passed


def broken_helper(env: Env, spec: Spec, trials: Sequence[Trial]) -> str | None:
    """Name the earliest function that the answer uses and that fails its own public check."""
    used = [other for other in spec.builds_on if any(other.name in t.outcome.reads for t in trials)]
    return next((other.name for other in used if not passes(env, other)), None)


def public_verdict(env: Env, spec: Spec, trials: Sequence[Trial]) -> Mistake | None:
    if not any(trial.fails for trial in trials):
        return None
    if helper := broken_helper(env, spec, trials):
        return Mistake(
            f"`{spec.name}` is waiting for `{helper}`, which it uses and which does not pass "
            f"its own check. Fix `{helper}` first. A mistake there costs points only once.",
            "earlier-function",
        )
    return diagnose(spec, trials, partial(_trace_of, env, spec))


def self_check(env: Env, spec: Spec, installed: Collection[str] = ()) -> None:
    with noting_needs(env, spec.name, installed):
        trials = attempt_examples(env, spec)
    if mistake := public_verdict(env, spec, trials):
        raise mistake
