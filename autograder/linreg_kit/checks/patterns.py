"""General detectors: regularities in how wrong numbers differ from right ones, across examples."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from .compare import Array, misses
from .spec import DEFAULT_ATOL, Spec, Tolerance

Hint = tuple[str, str]

# Loose enough for the rounded literals of a release, tight enough to rule out coincidence.
MATCH = Tolerance(rtol=2e-6, atol=DEFAULT_ATOL)


@dataclass(frozen=True)
class Pair:
    got: Array
    expected: Array
    args: Sequence[Any]


_BY_SIZE: list[tuple[Callable[[int, int], float], Hint]] = [
    (
        lambda rows, columns: rows,
        ("total-not-average", "It grows with the number of rows. Did you total without averaging?"),
    ),
    (
        lambda rows, columns: 1 / rows,
        (
            "averaged-twice",
            "It shrinks with the number of rows. Do you divide by it once too often?",
        ),
    ),
    (
        lambda rows, columns: columns,
        (
            "counted-per-feature",
            "It grows with the number of features. Is something added once per feature that "
            "should be added once per row?",
        ),
    ),
    (
        lambda rows, columns: 1 / columns,
        (
            "divided-by-features",
            "It shrinks with the number of features. Does your divisor count every entry of the "
            "table, not just its rows?",
        ),
    ),
    (
        lambda rows, columns: rows / columns,
        (
            "features-for-rows",
            "It seems divided by the number of features, not the number of rows.",
        ),
    ),
    (
        lambda rows, columns: rows / (rows - 1) if rows > 1 else np.nan,
        ("n-minus-one", "It seems divided by one less than the number of rows."),
    ),
]


_ONE_STEP_MORE: list[tuple[Callable[[Array], Array], Hint]] = [
    (
        np.negative,
        ("sign", "The size is right and the sign is not. Check the order of a subtraction."),
    ),
    (np.abs, ("absolute-value", "Negative values come back positive. They are valid here.")),
    (np.square, ("squared", "That is the square of the right value.")),
    (lambda right: np.sqrt(np.abs(right)), ("root-taken", "That is the root of the right value.")),
    (np.reciprocal, ("inverted", "That is one over the right value. Is a fraction upside down?")),
    *(
        (curve, ("squashed", "The right value seems to pass through a curve. Return it as it is."))
        for curve in (np.tanh, np.exp, np.log, lambda right: 1 / (1 + np.exp(-right)))
    ),
]


def find_pattern(spec: Spec, pairs: Sequence[Pair]) -> Hint | None:
    """Name a regularity in every pair, or every wrong one. The first is the one shown."""
    if not np.isfinite(pairs[0].got).all():
        return "not-finite", "Look for a division by zero, or for values that grow without bound."
    pairs = [pair for pair in pairs if np.isfinite(pair.got).all() and pair.got.size]
    only_wrong = [pair for pair in pairs if misses(pair.got, pair.expected, MATCH).any()]
    for chosen, scope in ((pairs, ""), (only_wrong, " This happens on some inputs only.")):
        # One or two numbers can be explained in many ways.
        if len(chosen) > 2 and (hint := next(_patterns(spec, chosen), None)):
            return hint[0], hint[1] + scope
    return None


def _patterns(spec: Spec, pairs: Sequence[Pair]) -> Iterator[Hint]:
    def holds(rule: Callable[[Array], Array]) -> bool:
        results = [(pair.got, rule(pair.expected)) for pair in pairs]
        return all(np.isfinite(r).all() and not misses(mine, r, MATCH).any() for mine, r in results)

    got = np.concatenate([pair.got.ravel() for pair in pairs])
    expected = np.concatenate([pair.expected.ravel() for pair in pairs])
    if np.ptp(got) == 0:
        yield "constant-result", "It does not change with the input. Is it computed and kept?"
    for decimals in range(11):
        if (np.round(got, decimals) == got).all() and (
            np.abs(got - expected) <= 0.5001 * 10.0**-decimals + MATCH.atol
        ).all():
            yield "rounding", "It looks rounded. Return full precision, and round only to print."
    if (np.trunc(got) == got).all() and (np.abs(got - expected) <= 1).all():
        yield (
            "integer-array",
            "The decimals are cut off. Look for an array of integers, `int` or `//`.",
        )
    if not misses(pairs[0].got, pairs[0].expected, MATCH).any():
        return  # So nearly right that every pattern below would fit.
    yield from (hint for rule, hint in _ONE_STEP_MORE if holds(rule))
    # People clip at round numbers. Any other value is an extreme by chance.
    bounds = got[misses(got, expected, replace(MATCH, per_entry=True))]
    if (bounds.round(6) == bounds).all() and holds(lambda right: right.clip(got.min(), got.max())):
        yield "clipped", "It looks clipped to a range. Return the value as it is, however extreme."
    if ratio := _common_factor([(pair.got, pair.expected) for pair in pairs]):
        yield (
            "constant-factor",
            f"It is {ratio} times the right value. Check your constants.",
        )
    if all(np.ndim(pair.args[0]) == 2 for pair in pairs):
        for size, hint in _BY_SIZE:
            scaled = [(p.got, p.expected * size(*np.shape(p.args[0]))) for p in pairs]
            if _common_factor([pair for pair in scaled if np.isfinite(pair[1]).all()]):
                yield hint
    for position, name in enumerate(spec.parameters[: min(len(pair.args) for pair in pairs)]):
        yield from _involving(name, [(p, np.asarray(p.args[position], dtype=float)) for p in pairs])
    if not any(misses(np.sort(p.got, None), np.sort(p.expected, None), MATCH).any() for p in pairs):
        yield "order", "The values are right but in the wrong order."


def _involving(name: str, pairs: Sequence[tuple[Pair, Array]]) -> Iterator[Hint]:
    """Look for an argument that is added to the right value, or multiplies it."""
    if all(not given.ndim or given.shape == pair.got.shape for pair, given in pairs):
        if _common_factor([(p.got - p.expected, given + 0 * p.got) for p, given in pairs]):
            yield "offset", f"It is off by a multiple of `{name}`. Check where you use `{name}`."
        if _common_factor([(p.got - given, p.expected) for p, given in pairs]):
            yield (
                "applied-to-argument",
                f"That is `{name}` moved by the right value, not the value.",
            )
        if _common_factor([(p.got, p.expected * given) for p, given in pairs]):
            yield "extra-factor", f"It is multiplied by `{name}` once too often."
        if _common_factor([(p.got * given, p.expected) for p, given in pairs]):
            yield "missing-factor", f"It is too large or small by a factor of `{name}`."
    for size in (np.square, np.abs):
        if _common_factor(
            [(p.got - p.expected, size(given).sum() + 0 * p.got) for p, given in pairs]
        ):
            yield "penalty-term", f"A term that grows with the size of `{name}` seems to be added."


def _common_factor(pairs: Sequence[tuple[Array, Array]]) -> Fraction | None:
    """Return the simple fraction that turns every second array into the first, if there is one."""
    got, base = max(pairs, key=lambda pair: float(np.abs(pair[1]).max()), default=(None, None))
    if got is None or base is None or not base.any():
        return None
    largest = np.argmax(np.abs(base))
    ratio = float(got.flat[largest] / base.flat[largest])
    # Any ratio has a near fraction, but only a true one fits the other examples too.
    factor = Fraction(ratio if np.isfinite(ratio) else 0).limit_denominator(1000)
    fits = not any(misses(mine, float(factor) * right, MATCH).any() for mine, right in pairs)
    return factor if fits else None
