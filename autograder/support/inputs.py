"""Made-up inputs for the checks: fixed public ones, and hidden ones from the course's seed."""

from collections.abc import Sequence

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

    def good_fit(self, n: int, d: int, noise: float) -> Call:
        X, _, w, b = self.model(n, d)
        y = reference.predict(X, w, b) + noise * self.numbers(n)
        return Call("a close fit" if noise else "a perfect fit", (X, y, w, b))


def public(stream: int) -> Tables:
    return Tables([PUBLIC_SEED, stream], decimals=2)


def hidden(stream: int) -> Tables:
    """Each `stream` is independent, so a new question does not change the others' inputs."""
    return Tables([SEED, stream, 1], decimals=12)


def size_label(n: int, d: int) -> str:
    return f"{n} row{'s' * (n != 1)} of {d} feature{'s' * (d != 1)}"


def with_spare_rows(calls: Sequence[Call], spare: int) -> list[Call]:
    """Keep the calls that have at least `spare` more rows than features."""
    return [call for call in calls if len(call.args[0]) - call.args[0].shape[1] >= spare]


def with_varying_y(calls: Sequence[Call]) -> list[Call]:
    return [call for call in calls if len(call.args[1]) > 1]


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
        tables.good_fit(10, 2, noise=0.02),
        tables.good_fit(6, 1, noise=0),
    ]


# Arguments (X, y, w, b), shared by every question that scores a given model.
_public, _hidden = public(0), hidden(0)
EXAMPLES = [
    Call("the three houses", (*three_houses(), np.array([2.0, -1.0]), 3.0)),
    *_public.shaped((7, 3), (5, 1), (3, 3), (1, 2), (2, 4)),
    _public.good_fit(6, 2, noise=0.3),
    _public.scaled("very large values", 5, 2, 1e4),
    _public.scaled("very small values", 5, 2, 1e-3),
]
# The first two share a shape, which exposes results remembered from an earlier call.
ORDINARY = _hidden.plausible((11, 4), (11, 4), (37, 8), (130, 13))
EDGES = _hidden.shaped((1, 1), (1, 5), (9, 1), (2, 2), (5, 5), (3, 7), (4, 3))
AWKWARD = _awkward(_hidden)
