"""Chooses the one message that best explains an answer's results on a set of examples."""

import textwrap
from collections.abc import Callable, Sequence

import numpy as np

from .clues import (
    fixed_size,
    known_mistake,
    loop_cut_short,
    named_mistake,
    narrowed,
    ordinary,
    outside_data,
)
from .errors import explain_error
from .failure import Reason
from .sentences import sentence, show
from .spec import Mistake, Spec
from .trial import Trial

BANNED = "banned-library"
SHOWN_INPUT_NUMBERS = 16
Tracer = Callable[[Trial], list[str]]


def diagnose(spec: Spec, trials: Sequence[Trial], tracer: Tracer | None = None) -> Mistake | None:
    """Explain a wrong result or, failing that, a side effect.

    `tracer` is asked only for a trace that will be shown, which the trial then keeps.
    """
    if library := next((t.outcome.banned for t in trials if t.outcome.banned in spec.banned), None):
        return Mistake(
            f"`{spec.name}` takes its result from {library}, so it earns no points. Work it out "
            "with NumPy. Printing that library's value, or comparing with it, is fine.",
            BANNED,
        )
    if failed := next((trial for trial in trials if trial.wrong), None):
        with np.errstate(all="ignore"):
            return _explain(spec, _smallest_like(failed, trials, spec), trials, tracer)
    for trial in trials:
        if trial.outcome.changed:
            names = " and ".join(f"`{spec.parameters[i]}`" for i in trial.outcome.changed)
            return Mistake(
                f"On {trial.example.label}, `{spec.name}` gave the right result but modified the "
                f"caller's {names}; expected the arguments unchanged. Operators such as `-=` and "
                "assignments such as `a[i] = ...` write into the original array.",
                "arguments-changed",
            )
    if trial_after := next((trial for trial in trials if trial.outcome.overwrote), None):
        return Mistake(
            f"On {trial_after.example.label}, `{spec.name}` gave the right result but changed the "
            "one that it had returned before. Is an array or list kept between calls, in a global "
            "or a default argument? Make a new one in each call.",
            "shared-result",
        )
    return None


def _smallest_like(first: Trial, trials: Sequence[Trial], spec: Spec) -> Trial:
    """The first example is the one worked by hand, so nothing counts as smaller than that."""
    if first.example.if_first_wrong or first.example not in spec.examples:
        return first
    least = np.size(spec.examples[0].args[0])
    alike = [t for t in ordinary(trials) if t.manner == first.manner and t.example in spec.examples]
    return min(alike, key=lambda trial: max(np.size(trial.example.args[0]), least))


def _explain(spec: Spec, failed: Trial, trials: Sequence[Trial], tracer: Tracer | None) -> Mistake:
    if error := failed.outcome.error:
        # The notebook's own data, or a size that is written out, rarely fits the example.
        misfit = error.family in ("ValueError", "IndexError")
        cause = (outside_data(failed.outcome) or fixed_size(trials)) if misfit else None
        ran = error.reason == Reason.RAISED and error.lines and not failed.stopped
        traced = ran and error.family != "NotImplementedError"
        details = _details(spec, failed) + (_trace(failed, tracer) if traced else "")
        return explain_error(spec, failed.example.label, error, details, cause)
    failed, known = known_mistake(spec, trials) or (failed, None)
    found = failed.difference
    assert found
    named = loop_cut_short(failed) or known or named_mistake(spec, failed, found, trials)
    diagnosis, advice = named or narrowed(spec, failed, found, trials) or (None, "")
    message = f"On {failed.example.label}, `{spec.name}` {sentence(spec, found)} {advice}".strip()
    trace = _trace(failed, tracer) if not named or found.kind in ("shape", "parts", "type") else ""
    return Mistake(message + _details(spec, failed) + trace, diagnosis)


def _trace(trial: Trial, tracer: Tracer | None) -> str:
    if tracer and not trial.example.aimed_at:
        trial.outcome.trace = tracer(trial)
    rows = "".join(f"\n    {row}" for row in trial.outcome.trace)
    return rows and f"\n\nYour lines on that call, to compare with a calculation by hand:{rows}"


def _details(spec: Spec, trial: Trial) -> str:
    """Give a small public call in a form that can be pasted, and what it printed."""
    example, details = trial.example, ""
    if example in spec.examples and max(map(np.size, example.args)) <= SHOWN_INPUT_NUMBERS:
        given = [
            f"np.array({arg.round(12).tolist()})" if isinstance(arg, np.ndarray) else show(arg, 12)
            for arg in example.args
        ]
        given += [f"{name}={value}" for name, value in example.kwargs.items()]
        details = f"\nThe call: `{spec.name}({', '.join(given)})`"
    if trial.outcome.printed:
        details += f"\nIt printed:\n{textwrap.indent(trial.outcome.printed.rstrip(), '    ')}"
    return details
