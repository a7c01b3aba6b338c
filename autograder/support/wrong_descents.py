"""Gradient descent with one thing done wrong, for the catalogue of mistakes."""

from collections.abc import Callable
from typing import Any

import numpy as np

import reference
from reference import Array, History, gd_step, gradient, mse_loss

Descent = Callable[..., tuple[Array, float, Any]]
Step = Callable[[Array, Array, Array, float, float], tuple[Array, float]]


def right_step(X: Array, y: Array, w: Array, b: float, lr: float) -> tuple[Array, float]:
    return gd_step(w, b, *gradient(X, y, w, b), lr)


def b_after_w(X: Array, y: Array, w: Array, b: float, lr: float) -> tuple[Array, float]:
    w = right_step(X, y, w, b, lr)[0]
    return w, right_step(X, y, w, b, lr)[1]


def w_after_b(X: Array, y: Array, w: Array, b: float, lr: float) -> tuple[Array, float]:
    b = right_step(X, y, w, b, lr)[1]
    return right_step(X, y, w, b, lr)[0], b


def weight_by_weight(X: Array, y: Array, w: Array, b: float, lr: float) -> tuple[Array, float]:
    w = w.copy()
    for j in range(len(w)):
        w[j] = right_step(X, y, w, b, lr)[0][j]
    return w, right_step(X, y, w, b, lr)[1]


def with_rates(rates: Callable[[float], tuple[float, float]]) -> Step:
    """Give `w` and `b` a learning rate each."""

    def step(X: Array, y: Array, w: Array, b: float, lr: float) -> tuple[Array, float]:
        (grad_w, grad_b), (w_rate, b_rate) = gradient(X, y, w, b), rates(lr)
        return w - w_rate * grad_w, b - b_rate * grad_b

    return step


def row_by_row(averaged: bool) -> Step:
    def step(X: Array, y: Array, w: Array, b: float, lr: float) -> tuple[Array, float]:
        for i in range(len(y)):
            w, b = right_step(X[i : i + 1], y[i : i + 1], w, b, lr / len(y) if averaged else lr)
        return w, b

    return step


def descent(
    step: Step = right_step,
    start: Callable[[Array, Array], tuple[Array, float]] | None = None,
) -> Descent:
    def run(X: Array, y: Array, lr: float, n_iters: int, record: bool = False) -> Any:
        points = [start(X, y) if start else (np.zeros(X.shape[1]), 0.0)]
        for _ in range(n_iters):
            points.append(step(X, y, *points[-1], lr))
        return *points[-1], [(w, b, mse_loss(X, y, w, b)) for w, b in points if record]

    return run


def step_scaled(factor: Callable[[Array], float]) -> Descent:
    return descent(lambda X, y, w, b, lr: right_step(X, y, w, b, lr * factor(X)))


def extra_steps(extra: Callable[[int], int]) -> Descent:
    return lambda X, y, lr, n_iters, record=False: reference.gradient_descent(
        X, y, lr, n_iters + extra(n_iters), record
    )


def logging(edit: Callable[[History], Any], always: bool = False) -> Descent:
    """Take the right steps, and pass the right history through `edit`."""

    def run(X: Array, y: Array, lr: float, n_iters: int, record: bool = False) -> Any:
        w, b, history = reference.gradient_descent(X, y, lr, n_iters, record=True)
        return w, b, edit(history) if record or always else []

    return run


def unrecorded(kept: slice) -> Descent:
    """Be right when asked to record, and keep part of the history when not."""
    leaky = logging(lambda history: history[kept], always=True)
    return lambda *args, record=False: logging(list)(*args, True) if record else leaky(*args)
