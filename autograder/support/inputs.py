"""Made-up inputs for the checks: fixed public ones, and hidden ones from the course's seed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

import reference
from linreg_kit.checks.question import Call, settings_beside
from linreg_lab.datasets import Array, three_houses

SEED = settings_beside(reference.predict)["hidden_seed"]
PUBLIC_SEED = 2
# Keeps `inv` and `pinv` far inside the tolerance, whatever the seed draws.
MAX_CONDITION = 200
# A right formula that is only rounded, or in single precision, keeps the case with this margin.
ROUGHLY = 0.01

# Hints for an answer that is right until it meets one of these.
LARGE = "large-values", "Ordinary values are right. Is there a cap, a cut-off or a narrow dtype?"
SMALL = "small-values", "Ordinary values are right. Is there a threshold or a small added constant?"
MANY_ROWS = (
    "many-rows",
    "Small inputs are right. Do you work in batches, on only some of the rows, or in another way "
    "when there are many?",
)
OUTLIER = (
    "outlier",
    "Is a row far from the rest dropped or given less weight? Every row counts alike.",
)
REPEATED = "repeated-rows", "Some rows appear more than once here. Does each of them count?"
ONES = "ones-column", "A column of ones is a feature like any other, and `b` still counts."
ZEROS = "zero-targets", "Some targets are 0 here. They count like any other."
REAL_DATA = (
    "real-data",
    "Small examples are right. Look for something that depends on the size or scale of the data: "
    "batches, a sample of rows, a threshold or a cut-off.",
)


class Tables:
    """Draws uncentred data, and weights that are well away from the best fit."""

    def __init__(self, seed: Sequence[int], decimals: int) -> None:
        self.random = np.random.RandomState(seed)
        self.decimals = decimals

    def numbers(self, *shape: int) -> Array:
        """Draw numbers of both signs, none near zero."""
        sizes = self.random.uniform(0.4, 3, shape).round(self.decimals)
        return np.asarray(sizes * self.random.choice([-1, 1], shape))

    def data(self, n: int, d: int) -> tuple[Array, Array]:
        while True:
            X = (self.numbers(n, d) + self.numbers(d)).round(self.decimals)
            y = (X @ self.numbers(d) + self.numbers(n) + 2 * self.numbers()).round(self.decimals)
            conditioned = np.linalg.cond(np.c_[np.ones(n), X]) < MAX_CONDITION
            if conditioned and (n == 1 or y.std() > 0.5):
                return X, y

    def model(self, n: int, d: int) -> tuple[Array, Array, Array, float]:
        return *self.data(n, d), self.numbers(d), float(self.numbers())

    def shaped(self, *shapes: tuple[int, int]) -> list[Call]:
        return [Call(size_label(n, d), self.model(n, d)) for n, d in shapes]

    def plausible(self, *shapes: tuple[int, int]) -> list[Call]:
        """Draw models that are useful, with a positive R squared, but not the best fit."""
        calls = []
        for n, d in shapes:
            X, _, w, b = self.model(n, d)
            fitted = reference.predict(X, w, b)
            y = fitted + fitted.std() * (0.1 + self.numbers(n) / 6)
            calls.append(Call(size_label(n, d), (X, y, w, b)))
        return calls

    def scaled(self, label: str, n: int, d: int, factor: float) -> Call:
        X, y, w, b = self.model(n, d)
        return Call(label, (X * factor, y * factor, w, b * factor))

    def minute(self) -> Call:
        """Small enough for `np.allclose` to call any prediction exact, and any slope zero."""
        return replace(self.scaled("minute values", 6, 2, 1e-10), minute=True).suggests(*SMALL)

    def good_fit(self, label: str, n: int, d: int, noise: float, scale: float = 1) -> Call:
        X, _, w, b = self.model(n, d)
        y = reference.predict(X, w, b) + noise * self.numbers(n)
        return Call(label, (X * scale, y * scale, w, b * scale))

    def many_rows(self) -> Call:
        """Go past the round numbers at which people sample, batch or lower the precision."""
        X, y, w, b = self.model(13, 2)
        # A few rows over and over take little room in the release.
        rows = np.arange(20_011) % 13
        call = Call(size_label(len(rows), 2), (X[rows], y[rows], w, b), aimed_at=(261, 1_000_000))
        return call.suggests(*MANY_ROWS)

    def tiny(self) -> Call:
        """Trips `np.isclose(variance, 0)`, and fits so well that a guard of 1e-12 does no harm."""
        return self.good_fit("tiny targets", 8, 2, noise=3e-4, scale=4e-6).suggests(*SMALL)


def one_change_at_a_time(call: Call, names: str) -> list[Call]:
    """Repeat `call` with each argument changed in turn, which exposes a remembered result."""
    calls = []
    for position, name in enumerate(names.split()):
        args = [arg / 2 if i == position else arg for i, arg in enumerate(call.args)]
        hint = (
            f"Only `{name}` differs from an earlier call that was right. Is something remembered, "
            "or a value written in?"
        )
        changed = replace(
            call, label=f"{call.label}, with {name} halved", args=tuple(args), expected=None
        )
        calls.append(changed.suggests("remembered-result", hint))
    return calls


def with_only(call: Call, *positions: int) -> Call:
    """Keep only some of the arguments (X, y, w, b)."""
    return replace(call, args=tuple(call.args[i] for i in positions))


def public(stream: int) -> Tables:
    """Draw the same short numbers in every course. Students see whatever is drawn from these."""
    return Tables([PUBLIC_SEED, stream], decimals=2)


def hidden(stream: int) -> Tables:
    """Each `stream` is independent, so a new question does not change the others' inputs."""
    return Tables([SEED, stream, 1], decimals=12)


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def size_label(n: int, d: int) -> str:
    return f"{counted(n, 'row')} of {counted(d, 'feature')}"


def with_spare_rows(calls: Sequence[Call], spare: int) -> list[Call]:
    """Keep the calls that have at least `spare` more rows than features."""
    return [call for call in calls if len(call.args[0]) - call.args[0].shape[1] >= spare]


def for_r2(calls: Sequence[Call]) -> list[Call]:
    """R squared needs `y` to vary, and has `Tables.tiny` as its test of small values."""
    return [call for call in calls if call.args[1].var() > 1e-3 or call.label == "tiny targets"]


def _awkward(tables: Tables) -> list[Call]:
    X, y, w, b = tables.model(9, 3)
    whole = np.rint(X)
    return [
        tables.scaled("very large values", 8, 2, 1e5),
        tables.scaled("very small values", 12, 2, 1e-3),
        Call("features of very different sizes", (X * [1e-2, 1, 1e3], y, w, b)),
        Call("a very poor fit", (X, y, 40 * w, b - 300)),
        Call("an outlier", (X, y + 500 * (np.arange(9) == 4), w, b)),
        Call("negative targets", (X, -1 - np.abs(y), w, -abs(b))),
        Call("zero weights", (X, y, 0 * w, b)),
        Call("one zero weight and b = 0", (X, y, w * [1, 0, 1], 0)),
        Call("repeated rows", (X[[0, 0, 1, 2, 2, 2, 3, 4]], y[[0, 0, 1, 2, 2, 2, 3, 4]], w, b)),
        Call("targets of 0 and 1", (whole, np.arange(9.0) % 2, np.rint(w), 1.0)),
        Call("a feature that is always 1", (np.c_[np.ones(9), X[:, 1:]], y, w, b)),
        Call("a row of zeros", (np.r_[np.zeros((1, 3)), X[1:]], y, w, b)),
        *tables.shaped((130, 13)),
        tables.tiny(),
        tables.minute(),
        tables.good_fit("a close fit", 10, 2, noise=0.02),
        tables.good_fit("a perfect fit", 6, 1, noise=0),
    ]


# Arguments (X, y, w, b), shared by every question that scores a given model.
_public, _hidden = public(0), hidden(0)
_HOUSES = Call("the three houses", (*three_houses(), np.array([2.0, -1.0]), 3.0))
_TWICE = [0, 1, 1, 2, 3, 3, 3]
_X, _y, _w, _b = public(5).model(13, 2)
LARGE_EXAMPLE = public(10).many_rows()
EXAMPLES = [
    _HOUSES,
    *_public.shaped((7, 3), (5, 1), (3, 3), (1, 2), (2, 4)),
    _public.good_fit("a close fit", 6, 2, noise=0.3),
    _public.scaled("very large values", 5, 2, 1e6).suggests(*LARGE),
    _public.scaled("very small values", 5, 2, 1e-3).suggests(*SMALL),
    _public.tiny(),
    public(9).minute(),
    Call("repeated rows", (_X[_TWICE], _y[_TWICE], _w, _b)).suggests(*REPEATED),
    Call("some targets of 0", (_X, _y * (np.arange(13) % 3 > 0), _w, _b)).suggests(*ZEROS),
    Call("a feature that is always 1", (np.c_[np.ones(13), _X[:, 1]], _y, _w, _b)).suggests(*ONES),
    Call("small weights", (1000 * _X, _y, _w / 1e5, _b)).suggests(*SMALL),
    Call("an outlier", (_X, _y + 300 * (np.arange(13) == 4), _w, _b)).suggests(*OUTLIER),
    _public.shaped((261, 2))[0].suggests(*MANY_ROWS),
    *one_change_at_a_time(_HOUSES, "X y w b"),
    LARGE_EXAMPLE,
]
ORDINARY = _hidden.plausible((11, 4), (37, 8), (130, 13))
EDGES = _hidden.shaped((1, 1), (1, 5), (9, 1), (2, 2), (5, 5), (3, 7), (4, 3))
AWKWARD = _awkward(_hidden)
LARGE_CASE = hidden(99).many_rows()
