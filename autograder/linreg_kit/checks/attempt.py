"""Runs an answer on examples, wherever the answer lives. This is all that a self-check does."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from .compare import difference
from .diagnose import Trial, diagnose
from .local import observe_here
from .observe import Remote
from .spec import Example, Mistake, Spec
from .stand_ins import Env, Function


def attempt(
    env: Env,
    spec: Spec,
    examples: Sequence[Example],
    helpers: Mapping[str, Function] | None = None,
    only: Collection[int] = (),
) -> Iterator[Trial]:
    """Yield lazily, so that a caller who stops at a failure is spared the large inputs after it."""
    answer, helpers = env.get(spec.name), helpers or {}
    if isinstance(answer, Remote):
        outcomes = answer.observe(examples, helpers, examples is spec.examples)
    else:
        outcomes = observe_here(env, spec, examples, helpers)
    for example, outcome in zip(examples, outcomes):
        if outcome.error:
            yield Trial(example, outcome, None)
        else:
            tolerance = replace(spec.tolerance, atol=0) if example.minute else spec.tolerance
            found = difference(outcome.value, example.expected, tolerance, only)
            yield Trial(example, outcome, found)


def attempt_examples(
    env: Env, spec: Spec, helpers: Mapping[str, Function] | None = None
) -> list[Trial]:
    """Run the public examples, and if one goes wrong, run them again to see if it is steady."""
    trials = list(attempt(env, spec, spec.examples, helpers))
    if any(trial.difference for trial in trials):
        trials += attempt(env, spec, spec.examples, helpers)
    return trials


def passes(env: Env, spec: Spec) -> bool:
    trials = attempt(env, spec, spec.examples)
    return not any(trial.wrong or trial.outcome.changed for trial in trials)


def broken_helper(env: Env, spec: Spec, trials: Sequence[Trial]) -> str | None:
    """Name the earliest function that the answer uses and that fails its own public check."""
    used = [other for other in spec.builds_on if any(other.name in t.outcome.reads for t in trials)]
    return next((other.name for other in used if not passes(env, other)), None)


def public_verdict(env: Env, spec: Spec, trials: Sequence[Trial]) -> Mistake | None:
    mistake = diagnose(spec, trials)
    if mistake and (helper := broken_helper(env, spec, trials)):
        return Mistake(
            f"`{spec.name}` is waiting for `{helper}`, which it uses and which does not pass "
            f"its own check. Fix `{helper}` first. A mistake there costs points only once.",
            "earlier-function",
        )
    return mistake


def self_check(env: Env, spec: Spec) -> None:
    if mistake := public_verdict(env, spec, attempt_examples(env, spec)):
        raise mistake
