"""Mistakes in forming the residuals, which look the same in every question that takes them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from linreg_kit.checks.question import Question
from linreg_lab.datasets import Array


def residuals(X: Array, y: Array, w: Array, b: float) -> Array:
    return X @ w + b - y


def all_pairs(X: Array, y: Array, w: Array, b: float) -> Array:
    """Return what subtracting a column from a flat array gives."""
    return X @ w + b - y[:, None]


BROADCAST = (
    "column-broadcast",
    "Is one side of the subtraction a column? Shapes (n, 1) and (n,) combine into an n-by-n table.",
)


def add_prediction_slips(question: Question) -> None:
    right = question.answer
    question.mistake(
        "bias-dropped", "Do your predictions include `b`?", lambda X, y, w, b: right(X, y, w, 0.0)
    )
    question.mistake(
        "bias-sign",
        "`b` seems to enter with the wrong sign. Check the brackets around the prediction.",
        lambda X, y, w, b: right(X, y, w, -b),
    )
    question.mistake(
        "bias-per-feature",
        "`b` seems to be counted once per feature.",
        lambda X, y, w, b: right(X, y, w, len(w) * b),
    )
    question.mistake(
        "residual-adds",
        "Predictions and targets seem to be added. A residual is a difference.",
        lambda X, y, w, b: right(X, -y, w, b),
    )
    question.mistake(
        "first-feature-only",
        "Only the first feature seems to reach your predictions.",
        lambda X, y, w, b: right(X, y, w * (np.arange(len(w)) == 0), b),
    )


def add_refit_slip(question: Question) -> None:
    right = question.answer
    question.mistake(
        "ignores-parameters",
        "That is the value at the best fit. Use the `w` and `b` that you are given.",
        lambda X, y, w, b: right(X, y, *exact_fit(X, y)),
    )


def exact_fit(X: Array, y: Array) -> tuple[Array, float]:
    if len(X) <= X.shape[1] + 1:
        raise ValueError("the fit would be exact or not unique")
    theta = np.linalg.lstsq(np.c_[X, np.ones(len(X))], y, rcond=None)[0]
    return np.asarray(theta[:-1], dtype=float), float(theta[-1])


def add_row_slips(question: Question) -> None:
    """Catalogue loops that miss rows, for an answer that averages over them."""

    def over(rows: slice, keep_divisor: bool) -> Callable[..., Any]:
        def formula(X: Array, y: Array, w: Array, b: float) -> Any:
            if keep_divisor:
                # A row with no residual adds nothing to the total but still counts in n.
                fitted = y + residuals(X, y, w, b)
                fitted[rows] = y[rows]
                return question.answer(X, fitted, w, b)
            return question.answer(X[rows], y[rows], w, b)

        return formula

    def dividing_each_pass(X: Array, y: Array, w: Array, b: float) -> Any:
        shares = float(len(y)) ** np.arange(-len(y), 0)
        each = [question.answer(X[i : i + 1], y[i : i + 1], w, b) for i in range(len(y))]
        if isinstance(each[0], tuple):
            return tuple(shares @ np.array(part) for part in zip(*each))
        return shares @ np.array(each)

    question.mistake(
        "divided-in-loop",
        "The running total seems to be divided in every pass. Divide once, after the loop.",
        dividing_each_pass,
    )
    for rows, diagnosis, hint in [
        (
            slice(1, None),
            "row-skipped",
            "The first row seems to be left out. Python counts from 0.",
        ),
        (slice(-1), "row-skipped", "The last row seems to be left out. Check your range or slice."),
        (slice(1), "first-row-only", "Only the first row counts. Is the `return` inside the loop?"),
        (slice(-1, None), "last-row-only", "Only the last row counts. Does the loop accumulate?"),
    ]:
        question.mistake(diagnosis, hint, over(rows, True), over(rows, False))
