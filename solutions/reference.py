"""The only copy of the answers. A stub is a function's signature and docstring from this file."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
History = list[tuple[Array, float, float]]

# Students are given these, and the grader supplies them to a notebook that has lost them.
PROVIDED = ("np", "gd_step")


def predict(X: Array, w: Array, b: float) -> Array:
    """Return one prediction per row of X, as an array of shape (n,).

    Shapes: X is (n, d), w is (d,); b is a number.
    """
    return X @ w + b


def mse_loss(X: Array, y: Array, w: Array, b: float) -> float:
    """Return the mean squared error as a number, with no factor of one half.

    Shapes: X is (n, d), y is (n,), w is (d,); b is a number.
    """
    residuals = predict(X, w, b) - y
    return float(np.mean(residuals**2))


def r2_score(X: Array, y: Array, w: Array, b: float) -> float:
    """Return R squared for the given w and b, as a number. It may be negative.

    Shapes: X is (n, d), y is (n,), w is (d,); b is a number.
    """
    return float(1 - mse_loss(X, y, w, b) / np.var(y))


def normal_equation(X: Array, y: Array) -> tuple[Array, float]:
    """Return (w, b), the exact least-squares fit with an intercept.

    Shapes: X is (n, d), y is (n,); the result's w is (d,) and its b is a number.
    """
    design = np.column_stack([np.ones(len(X)), X])
    theta = np.linalg.solve(design.T @ design, design.T @ y)
    return theta[1:], float(theta[0])


def gradient(X: Array, y: Array, w: Array, b: float) -> tuple[Array, float]:
    """Return (grad_w, grad_b), the gradient of mse_loss at w and b.

    Shapes: X is (n, d), y is (n,), w and grad_w are (d,); b and grad_b are numbers.
    """
    residuals = predict(X, w, b) - y
    return 2 / len(y) * (X.T @ residuals), float(2 / len(y) * residuals.sum())


def gd_step(w: Array, b: float, grad_w: Array, grad_b: float, lr: float) -> tuple[Array, float]:
    """Return the new (w, b) after one step downhill."""
    return w - lr * np.asarray(grad_w), b - lr * grad_b


def gradient_descent(
    X: Array, y: Array, lr: float, n_iters: int, record: bool = False
) -> tuple[Array, float, History]:
    """Return (w, b, history) after exactly n_iters steps, starting from zeros.

    Shapes: X is (n, d), y is (n,); the result's w is (d,) and its b is a number.
    history is [] unless record is true. Then it has n_iters + 1 entries (w, b, loss):
    one before each step and one at the end, each with its own copy of w.
    """
    w, b = np.zeros(X.shape[1]), 0.0
    history = []
    for _ in range(n_iters):
        if record:
            history.append((w.copy(), b, mse_loss(X, y, w, b)))
        w, b = gd_step(w, b, *gradient(X, y, w, b), lr)
    if record:
        history.append((w.copy(), b, mse_loss(X, y, w, b)))
    return w, b, history


def rmse(X: Array, y: Array, w: Array, b: float) -> float:
    """Return the root mean squared error as a number.

    Shapes: X is (n, d), y is (n,), w is (d,); b is a number.
    """
    return float(np.sqrt(mse_loss(X, y, w, b)))


def mae(X: Array, y: Array, w: Array, b: float) -> float:
    """Return the mean absolute error as a number.

    Shapes: X is (n, d), y is (n,), w is (d,); b is a number.
    """
    return float(np.mean(np.abs(predict(X, w, b) - y)))


def adjusted_r2(X: Array, y: Array, w: Array, b: float) -> float:
    """Return adjusted R squared for the given w and b, as a number. It may be negative.

    Shapes: X is (n, d) with n > d + 1, y is (n,), w is (d,); b is a number.
    """
    n, d = X.shape
    return float(1 - (1 - r2_score(X, y, w, b)) * (n - 1) / (n - d - 1))
