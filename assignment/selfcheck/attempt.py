"""Runs an answer on examples, wherever the answer lives. This is all that a self-check does."""

from collections.abc import Collection, Mapping, Sequence

from .compare import difference
from .diagnose import Trial, diagnose
from .local import observe_here
from .observe import Env, Function, Remote
from .spec import Example, Mistake, Spec


def attempt(
    env: Env,
    spec: Spec,
    example: Example,
    helpers: Mapping[str, Function] | None = None,
    only: Collection[int] = (),
) -> Trial:
    answer = env.get(spec.name)
    if isinstance(answer, Remote):
        outcome = answer.observe(example.args, example.kwargs, list(helpers or ()))
    else:
        args, kwargs = example.args, example.kwargs
        outcome = observe_here(env, spec.name, args, kwargs, helpers or {}, spec.banned)
    if outcome.error:
        return Trial(example, outcome, None)
    return Trial(
        example, outcome, difference(outcome.value, example.expected, spec.tolerance, only)
    )


def attempt_examples(
    env: Env, spec: Spec, helpers: Mapping[str, Function] | None = None
) -> list[Trial]:
    """Run the public examples, and if one goes wrong, run them again to see if it is steady."""
    trials = [attempt(env, spec, example, helpers) for example in spec.examples]
    if any(trial.difference for trial in trials):
        trials += [attempt(env, spec, example, helpers) for example in spec.examples]
    return trials


def passes(env: Env, spec: Spec) -> bool:
    trials = (attempt(env, spec, example) for example in spec.examples)
    return not any(trial.wrong or trial.outcome.changed for trial in trials)


def helpers_used(spec: Spec, trials: Sequence[Trial]) -> list[Spec]:
    return [other for other in spec.builds_on if any(other.name in t.outcome.reads for t in trials)]


def broken_helper(env: Env, spec: Spec, trials: Sequence[Trial]) -> str | None:
    """Name the earliest function that the answer uses and that fails its own public check."""
    return next(
        (other.name for other in helpers_used(spec, trials) if not passes(env, other)), None
    )


def self_check(env: Env, spec: Spec) -> None:
    trials = attempt_examples(env, spec)
    if mistake := diagnose(spec, trials):
        if helper := broken_helper(env, spec, trials):
            raise Mistake(
                f"`{spec.name}` is waiting for `{helper}`, which it uses and which does not pass "
                f"its own check. Fix `{helper}` first. A mistake there costs points only once.",
                "earlier-function",
            )
        raise mistake
