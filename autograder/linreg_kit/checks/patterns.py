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
FIXED_DIVISOR = (
    "fixed-divisor",
    "It seems divided by the same number however many rows there are. Count them in the arguments.",
)
_TOTAL = "total-not-average", "It grows with the number of rows. Did you total without averaging?"


@dataclass(frozen=True)
class Pair:
    got: Array
    expected: Array
    args: Sequence[Any]
    # An ordinary example that the answer gets right.
    passed: bool


_BY_SIZE: list[tuple[Callable[[int, int], float], Hint]] = [
    (lambda rows, columns: rows, _TOTAL),
    (
        lambda rows, columns: 1 / rows,
        (
            "averaged-twice",
            "It shrinks with the number of rows. Do you divide by it once too often?",
        ),
    ),
    (
        lambda rows, columns: rows**2,
        (
            "multiplied-by-n",
            "It seems multiplied by the number of rows, not divided. Check your brackets.",
        ),
    ),
    (
        lambda rows, columns: rows / (rows + 1),
        ("n-plus-one", "It seems divided by one more than the number of rows."),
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
        return None
    pairs = [pair for pair in pairs if np.isfinite(pair.got).all() and pair.got.size]
    only_wrong = [pair for pair in pairs if misses(pair.got, pair.expected, MATCH).any()]
    # To be right after no steps, or where w is all but zero, is no exception to a rule.
    right = any(pair.passed and pair.expected.any() for pair in pairs)
    scope = " This happens on some inputs only." if right else ""
    for chosen, ending in ((pairs, ""), (only_wrong, scope)):
        # One or two numbers can be explained in many ways.
        if len(chosen) > 2 and (hint := next(_patterns(spec, chosen), None)):
            return hint[0], hint[1] + ending
    return None


def _patterns(spec: Spec, pairs: Sequence[Pair]) -> Iterator[Hint]:
    yield from _lost_detail(pairs)
    # Otherwise it is so nearly right that every pattern below would fit.
    if misses(pairs[0].got, pairs[0].expected, MATCH).any():
        yield from _passed_through_a_function(pairs)
        yield from _scaled(pairs)
        for position, name in enumerate(spec.parameters[: min(len(pair.args) for pair in pairs)]):
            yield from _involving(name, [(p, np.asarray(p.args[position], float)) for p in pairs])
        yield from _shuffled(pairs)


def _joined(pairs: Sequence[Pair]) -> tuple[Array, Array]:
    got = np.concatenate([pair.got.ravel() for pair in pairs])
    return got, np.concatenate([pair.expected.ravel() for pair in pairs])


def _lost_detail(pairs: Sequence[Pair]) -> Iterator[Hint]:
    got, expected = _joined(pairs)
    gap = np.abs(got - expected).max()
    if not got.any():
        yield "constant-result", "It is exactly 0. Look for `//`, or a line skipped or not kept."
    if np.ptp(got) == 0:
        yield "constant-result", "It does not change with the input. Is it computed and kept?"
    for decimals in range(11):
        if gap <= 0.5001 * 10.0**-decimals + MATCH.atol and (got.round(decimals) == got).all():
            yield "rounding", "It looks rounded. Return full precision, and round only to print."
    if (np.trunc(got) == got).all() and gap <= 1:
        yield (
            "integer-array",
            "The decimals are cut off. Look for an array of integers, `int` or `//`.",
        )


def _passed_through_a_function(pairs: Sequence[Pair]) -> Iterator[Hint]:
    def holds(rule: Callable[[Array], Array]) -> bool:
        results = [(pair.got, rule(pair.expected)) for pair in pairs]
        return all(np.isfinite(r).all() and not misses(mine, r, MATCH).any() for mine, r in results)

    yield from (hint for rule, hint in _ONE_STEP_MORE if holds(rule))
    got, expected = _joined(pairs)
    # People clip at round numbers. Any other value is an extreme by chance.
    bounds = got[misses(got, expected, replace(MATCH, per_entry=True))]
    if (bounds.round(6) == bounds).all() and holds(lambda right: right.clip(got.min(), got.max())):
        yield "clipped", "It looks clipped to a range. Return the value as it is, however extreme."


def _scaled(pairs: Sequence[Pair]) -> Iterator[Hint]:
    if ratio := _common_factor([(pair.got, pair.expected) for pair in pairs]):
        yield "constant-factor", f"It is {ratio} times the right value. Check your constants."
    if gap := _common_factor([(pair.got - pair.expected, 1 + 0 * pair.got) for pair in pairs]):
        yield (
            "constant-offset",
            f"It is off by {float(gap):g} each time. Where does that come from?",
        )
    if any(np.ndim(pair.args[0]) != 2 for pair in pairs):
        return
    for size, hint in _BY_SIZE:
        scaled = [(pair.got, pair.expected * size(*np.shape(pair.args[0]))) for pair in pairs]
        factor = _common_factor([pair for pair in scaled if np.isfinite(pair[1]).all()])
        # A lost 2 or sign may come with any of these. A smaller factor is a divisor of its own.
        if factor and hint is _TOTAL and abs(factor) < Fraction(1, 2):
            yield FIXED_DIVISOR
        elif factor:
            yield hint


def _shuffled(pairs: Sequence[Pair]) -> Iterator[Hint]:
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
    exact = Fraction(ratio if np.isfinite(ratio) else 0)
    small = 0 < abs(exact) < 0.01
    factor = 1 / (1 / exact).limit_denominator(10) if small else exact.limit_denominator(1000)
    fits = not any(misses(mine, float(factor) * right, MATCH).any() for mine, right in pairs)
    return factor if fits else None
