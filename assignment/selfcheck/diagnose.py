"""Chooses the one message that best explains an answer's results on a set of examples."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np

from .compare import Difference, as_array, difference, misses, numbers_at, sentence, show
from .errors import explain_error
from .observe import Outcome, plain
from .patterns import MATCH, Hint, Pair, find_pattern
from .spec import Example, Mistake, Spec, Tolerance

BANNED = "banned-library"
SHOWN_INPUT_NUMBERS = 16
# A wrong formula does not come this close on most of the small examples.
NEARLY_RIGHT = Tolerance(rtol=0.02)
# A mistake such as taking a sign is at the mercy of rounding on an example or two.
SHARE_TO_MATCH = 0.85

_SPECIAL_SHAPES: list[tuple[Callable[[int, int], bool], str, str]] = [
    (lambda rows, columns: rows == 1, "single-row", "there is a single row"),
    (lambda rows, columns: columns == 1, "single-feature", "there is a single feature"),
    (lambda rows, columns: rows == columns > 1, "square-input", "rows and features are as many"),
    (lambda rows, columns: rows < columns, "wide-input", "there are more features than rows"),
]


@dataclass(frozen=True)
class Trial:
    example: Example
    outcome: Outcome
    difference: Difference | None

    @property
    def wrong(self) -> bool:
        return bool(self.outcome.error or self.difference or self.outcome.banned)


def diagnose(spec: Spec, trials: Sequence[Trial]) -> Mistake | None:
    """Explain the first wrong result or, failing that, a modified argument."""
    if library := next((t.outcome.banned for t in trials if t.outcome.banned in spec.banned), None):
        return Mistake(
            f"`{spec.name}` takes its result from {library}, so it earns no points. Work it out "
            "with NumPy. Printing that library's value, or comparing with it, is fine.",
            BANNED,
        )
    if failed := next((trial for trial in trials if trial.wrong), None):
        with np.errstate(all="ignore"):
            return _explain(spec, failed, trials)
    for trial in trials:
        if trial.outcome.changed:
            names = " and ".join(f"`{spec.parameters[i]}`" for i in trial.outcome.changed)
            return Mistake(
                f"On {trial.example.label}, `{spec.name}` gave the right result but modified the "
                f"caller's {names}; expected the arguments unchanged. Operators such as `-=` and "
                "assignments such as `a[i] = ...` write into the original array.",
                "arguments-changed",
            )
    return None


def _explain(spec: Spec, failed: Trial, trials: Sequence[Trial]) -> Mistake:
    outcome, label = failed.outcome, failed.example.label
    outside = _outside_data(outcome)
    # The notebook's own data rarely has the example's shape.
    if outside and outcome.error and outcome.error.family in ("ValueError", "IndexError"):
        return Mistake(f"On {label}, `{spec.name}` gave no result. {outside[1]}", outside[0])
    if outcome.error:
        return explain_error(spec, label, outcome.error, _details(spec, failed))
    failed, known = _known_mistake(spec, trials) or (failed, None)
    found = failed.difference
    assert found
    hint = (
        known
        or outside
        or _unrepeatable(trials)
        or _only_on_special_shapes(trials)
        or _wrong_form(spec, failed, found)
        or _wrong_numbers(spec, failed, trials)
        or failed.example.if_first_wrong
        or _wrong_length(found)
        or _nearly_right(found, trials)
        or _outside_data(outcome, "number")
        or _where_it_is_right(spec, found, trials)
    )
    diagnosis, advice = hint or (None, "Work this case through step by step, printing each value.")
    message = f"On {failed.example.label}, `{spec.name}` {sentence(spec, found)} {advice}"
    return Mistake(message + _details(spec, failed), diagnosis)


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


def _outside_data(outcome: Outcome, kind: str = "data") -> Hint | None:
    names = [f"`{name}`" for name, read in outcome.reads.items() if read == kind]
    advice = f"It reads {' and '.join(names[:3])} from the notebook. Use only its arguments."
    return ("notebook-variable", advice) if names else None


def _known_mistake(spec: Spec, trials: Sequence[Trial]) -> tuple[Trial, Hint] | None:
    """Find the catalogued mistake that gives the faulty part of the result throughout."""
    results = [trial for trial in trials if trial.outcome.value is not None]

    for index, hint in enumerate(spec.hints):
        outputs = [(t, t.example.wrong.get(index, t.example.expected)) for t in results]
        outputs = [(trial, wrong) for trial, wrong in outputs if wrong is not None]
        shown, wrong = next((pair for pair in outputs if pair[0].difference), (None, None))
        if not (shown and shown.difference):
            continue
        part = shown.difference.part
        only = [] if part is None else [part]
        # The mistake must first show in the same part: to match a side effect of it proves little.
        fault = difference(plain(wrong), shown.example.expected, MATCH)
        if not fault or fault.part != part:
            continue
        if difference(shown.outcome.value, wrong, MATCH, only):
            continue
        same = [not difference(t.outcome.value, output, MATCH, only) for t, output in outputs]
        if np.mean(same) >= SHARE_TO_MATCH:
            return shown, hint
    return None


def _as_bytes(value: Any) -> bytes:
    if isinstance(value, list):
        return b"[%b]" % b",".join(map(_as_bytes, value))
    return value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode()


def _unrepeatable(trials: Sequence[Trial]) -> Hint | None:
    first: dict[Example, bytes] = {}
    for trial in trials:
        result = _as_bytes(trial.outcome.value)
        if first.setdefault(trial.example, result) != result:
            return "unrepeatable", (
                "The same call gives different results each time. Look for randomness, `np.empty`, "
                "or something kept between calls, such as a global or a list as a default argument."
            )
    return None


def _only_on_special_shapes(trials: Sequence[Trial]) -> Hint | None:
    shapes = [np.shape(trial.example.args[0]) for trial in trials]
    if all(trial.wrong for trial in trials) or any(len(shape) != 2 for shape in shapes):
        return None
    for special, diagnosis, when in _SPECIAL_SHAPES:
        if all(trial.wrong == special(*shape) for trial, shape in zip(trials, shapes)):
            return (
                diagnosis,
                f"It goes wrong only when {when}. Does it squeeze or guess at a shape?",
            )
    return None


def _wrong_form(spec: Spec, failed: Trial, found: Difference) -> Hint | None:
    value, expected = failed.outcome.value, failed.example.expected
    if value is None:
        return (
            "returned-nothing",
            "Does it always reach a `return`? Check its indentation; a `print` does not count.",
        )
    if _reordered(spec, value, expected):
        return "return-order", f"The parts are right, but the order is ({', '.join(spec.parts)})."
    if found.kind in ("parts", "entry"):
        return "wrong-parts", "Always give all of those parts, separately and in that order."
    if found.kind == "type":
        return "wrong-type", "Compare what you return with the docstring."
    got, right = as_array(found.got), found.expected
    if found.kind != "shape" or got is None:
        return None
    if got.size == right.size and right.ndim:
        return "extra-axis" if got.ndim > right.ndim else "wrong-shape", (
            "The number of values is right, but shapes are strict: NumPy would broadcast this one "
            "differently."
        )
    if not right.ndim:
        return "array-for-number", "An array is not a number, even with one entry. Reduce it."
    return "wrong-shape", "Print the shape after each step, and check which axis each size is from."


def _wrong_length(found: Difference) -> Hint | None:
    if found.kind == "length":
        return "wrong-length", "Count when an entry is added, and compare with the docstring."
    return None


def _nearly_right(found: Difference, trials: Sequence[Trial]) -> Hint | None:
    gaps = [t.difference for t in trials if t.difference and t.difference.kind == "value"]
    near = [not misses(gap.got, gap.expected, NEARLY_RIGHT).any() for gap in gaps]
    if found.kind == "value" and near[0] and np.mean(near) > 0.5:
        return "imprecise", (
            "That is close but not exact. Look for rounding, `float32`, an approximation, or a "
            "small extra term."
        )
    return None


def _where_it_is_right(spec: Spec, found: Difference, trials: Sequence[Trial]) -> Hint | None:
    """With no formula recognised, narrow the search to what all the failures have in common."""
    faults = {trial.difference and trial.difference.part for trial in trials if trial.wrong}
    if found.part and faults == {found.part}:
        part, right = spec.parts[found.part], "` and `".join(spec.parts[: found.part])
        return (
            f"only-{part}-wrong",
            f"`{right}` came out right every time, so look only at `{part}`.",
        )
    for axis, thing in ((1, "feature"), (0, "row")):
        single = [np.shape(trial.example.args[0])[axis : axis + 1] == (1,) for trial in trials]
        if any(single) and all(trial.wrong != one for trial, one in zip(trials, single)):
            return (
                f"combining-{thing}s",
                f"It is right for a single {thing}. How do you combine several?",
            )
    return None


def _reordered(spec: Spec, value: Any, expected: Any) -> bool:
    if not (
        isinstance(expected, tuple) and isinstance(value, list) and len(value) == len(expected)
    ):
        return False
    return any(
        not difference(list(order), expected, spec.tolerance) for order in permutations(value)
    )


def _wrong_numbers(spec: Spec, failed: Trial, trials: Sequence[Trial]) -> Hint | None:
    assert failed.difference
    if failed.difference.kind != "value":
        return None
    pairs = []
    others = {trial.example: trial for trial in trials if trial.example is not failed.example}
    for trial in (failed, *others.values()):
        got = numbers_at(trial.outcome.value, failed.difference)
        expected = numbers_at(plain(trial.example.expected), failed.difference)
        if got is not None and expected is not None and got.shape == expected.shape:
            pairs.append(Pair(got, expected, trial.example.args))
    return find_pattern(spec, pairs)
