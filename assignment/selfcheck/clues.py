"""Recognises a mistake by what an answer's trials have in common. Each gives a hint, or None."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import combinations, permutations
from typing import Any

import numpy as np

from .compare import Difference, as_array, difference, misses, numbers_at
from .observe import Outcome
from .patterns import FIXED_DIVISOR, MATCH, Hint, Pair, find_pattern
from .spec import Example, Spec, Tolerance
from .trial import Trial
from .values import LISTS, plain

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


def ordinary(trials: Sequence[Trial]) -> list[Trial]:
    """Leave out the examples that are built to test one thing."""
    return [trial for trial in trials if not trial.example.if_first_wrong]


def named_mistake(
    spec: Spec, failed: Trial, found: Difference, trials: Sequence[Trial]
) -> Hint | None:
    raised = any(trial.outcome.error for trial in trials)
    return (
        outside_data(failed.outcome)
        or _unrepeatable(trials)
        or _only_on_special_shapes(trials)
        or (fixed_size(trials) if raised or found.kind == "shape" else None)
        or _wrong_form(spec, failed, found)
        or _wrong_numbers(spec, failed, trials)
    )


def narrowed(spec: Spec, failed: Trial, found: Difference, trials: Sequence[Trial]) -> Hint | None:
    """With no mistake recognised, say where to look."""
    return (
        (_ignored_argument(spec, trials) if found.kind == "value" else None)
        or failed.example.if_first_wrong
        or _not_finite(found)
        or _wrong_length(found)
        or outside_data(failed.outcome, "number")
        or fixed_size(trials)
        or _nearly_right(found, trials)
        or _fixed_data(trials)
        or _where_it_is_right(spec, found, trials)
    )


def loop_cut_short(failed: Trial) -> Hint | None:
    advice = "The `return` is inside the loop, so the loop ends in its first pass. Unindent it."
    return ("return-in-loop", advice) if failed.outcome.returns_in_loop else None


def fixed_size(trials: Sequence[Trial]) -> Hint | None:
    """Find an answer that is right only at the size worked by hand, or on square inputs."""
    if any(np.ndim(trial.example.args[0]) != 2 for trial in trials):
        return None
    tables = ordinary(trials)
    for axis, things in ((1, "features"), (0, "rows")):
        sizes = [(np.shape(trial.example.args[0])[axis], trial.wrong) for trial in tables]
        right, wrong = ({size for size, bad in sizes if bad == side} for side in (False, True))
        # The other examples count against the idea too, though a lax one may pass at any size.
        wrong |= {np.shape(t.example.args[0])[axis] for t in trials if t.wrong}
        if sizes and len(wrong) > 1 and right == {sizes[0][0]} and not right & {1, *wrong}:
            return f"fixed-number-of-{things}", (
                f"It is right only when there are {min(right)} {things}. Is that number built "
                "in, or are they written out one by one? It must work for any number."
            )
    square = {(len(set(np.shape(t.example.args[0]))) == 1, t.wrong) for t in tables}
    if square == {(True, False), (False, True)}:
        return "wrong-axis", "It is right only with as many rows as features. Are the two mixed up?"
    return None


def _fixed_data(trials: Sequence[Trial]) -> Hint | None:
    first = trials[0].example
    by_hand = [np.array_equal(t.example.args[0], first.args[0]) for t in ordinary(trials)]
    if len(set(by_hand)) > 1 and by_hand == [not trial.wrong for trial in ordinary(trials)]:
        return "fixed-number", (
            f"It is right on {first.label}. Is a number from there written in, or remembered?"
        )
    return None


def _ignored_argument(spec: Spec, trials: Sequence[Trial]) -> Hint | None:
    """Compare calls that differ in one argument, and should give different results."""
    results = {
        trial.example: (_as_bytes(trial.outcome.value), _as_bytes(plain(trial.example.expected)))
        for trial in trials
        if trial.outcome.value is not None and not trial.example.aimed_at
    }
    unmoved: dict[str, list[bool]] = defaultdict(list)
    for (one, (got, right)), (two, (other, other_right)) in combinations(results.items(), 2):
        given = zip(spec.parameters, one.args, two.args)
        differing = [name for name, a, b in given if not np.array_equal(a, b)]
        if len(differing) == 1 and one.kwargs == two.kwargs and right != other_right:
            unmoved[differing[0]].append(got == other)
    ignored = [name for name, same in unmoved.items() if all(same)]
    # A result that follows neither the data nor something else is more likely stuck or clipped.
    if not ignored or (spec.parameters[0] in ignored and len(ignored) > 1):
        return None
    return "argument-ignored", (
        f"Changing `{'` or `'.join(ignored)}` does not change the result. Is a value written in, "
        "an argument left unused, or an earlier result remembered?"
    )


def outside_data(outcome: Outcome, kind: str = "data") -> Hint | None:
    names = [f"`{name}`" for name, read in outcome.reads.items() if read == kind]
    advice = f"It reads {' and '.join(names[:3])} from the notebook. Use only its arguments."
    return ("notebook-variable", advice) if names else None


def known_mistake(spec: Spec, trials: Sequence[Trial]) -> tuple[Trial, Hint] | None:
    """Find the catalogued mistake that gives the faulty part of the result throughout."""
    results = [trial for trial in trials if trial.outcome.value is not None]
    results = [trial for trial in results if not trial.example.aimed_at]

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
    if isinstance(value, LISTS):
        return b"[%b]" % b",".join(map(_as_bytes, value))
    return value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode()


def _unrepeatable(trials: Sequence[Trial]) -> Hint | None:
    first: dict[Example, bytes] = {}
    for trial in (trial for trial in trials if not trial.example.aimed_at):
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
    if order := _reordered(spec, value, expected):
        return order
    if found.kind in ("parts", "entry"):
        return "wrong-parts", "Always give all of those parts, separately and in that order."
    if found.kind == "type" and str(found.got).endswith(("function", "method")):
        return "method-not-called", "It is named but not called. Are its brackets missing?"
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
    if got.ndim > right.ndim:
        return "wrong-shape", "It has an axis too many. Is a sum missing, or did shapes broadcast?"
    return "wrong-shape", "Find the line at which a size first goes wrong."


def _not_finite(found: Difference) -> Hint | None:
    if found.kind == "value" and not np.isfinite(found.got).all():
        return "not-finite", "Look for a division by zero, or for values that grow without bound."
    return None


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
    if found.part:
        part, right = spec.parts[found.part], "` and `".join(spec.parts[: found.part])
        return (
            f"{part}-wrong-first",
            f"`{right}` came out right on this call, so start at `{part}`.",
        )
    return None


def _reordered(spec: Spec, value: Any, expected: Any) -> Hint | None:
    """Go by shapes as well as values, since a second slip may have spoilt the values."""
    if not isinstance(expected, tuple) or not isinstance(value, list):
        return None

    def faults(order: Sequence[Any]) -> set[str]:
        parts = range(len(expected))
        found = (difference(list(order), expected, spec.tolerance, [part]) for part in parts)
        return {each.kind for each in found if each}

    others = list(map(faults, permutations(value))) if len(value) == len(expected) else []
    order = f"the order must be ({', '.join(spec.parts)})"
    if set() in others:
        return "return-order", f"The parts are right, but {order}."
    if {"value"} in others and faults(value) != {"value"}:
        return "return-order", f"The parts seem to be swapped: {order}. A value is wrong as well."
    return None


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
            passed = not trial.wrong and not trial.example.if_first_wrong
            pairs.append(Pair(got, expected, trial.example.args, passed))
    pattern, outside = find_pattern(spec, pairs), outside_data(failed.outcome, "number")
    if pattern == FIXED_DIVISOR and outside:
        return outside[0], f"{FIXED_DIVISOR[1]} {outside[1]}"
    return pattern
