"""Typical mistakes and written answers, made up for the sample class of `linreg-kit demo`."""

_DESCENT = """\
def gradient_descent(X, y, lr, n_iters, record=False):
    w, b, history = np.zeros(X.shape[1]), 0.0, []
    for step in range(n_iters + 1):
        if record:
            history.append(({stored}, b, mse_loss(X, y, w, b)))
        if step < n_iters:
            grad_w, grad_b = gradient(X, y, w, b)
            w -= lr * grad_w
            b -= lr * {slope}
    return w, b, history"""

MISTAKES = {
    "predict": [
        "def predict(X, w, b):\n    return X @ w",
        "def predict(X, w, b):\n    return X @ w.reshape(-1, 1) + b",
    ],
    "mse_loss": [
        "def mse_loss(X, y, w, b):\n    return np.sum((predict(X, w, b) - y) ** 2) / (2 * len(y))",
    ],
    "r2_score": [
        "def r2_score(X, y, w, b):\n    return np.corrcoef(predict(X, w, b), y)[0, 1] ** 2",
        "def r2_score(X, y, w, b):\n    return max(0, 1 - mse_loss(X, y, w, b) / y.var())",
    ],
    "normal_equation": [
        "def normal_equation(X, y):\n    return np.linalg.solve(X.T @ X, X.T @ y), 0.0",
        "def normal_equation(X, y):\n    A = np.c_[np.ones(len(X)), X\n    return A",
    ],
    "gradient": [
        "def gradient(X, y, w, b):\n    r = predict(X, w, b) - y\n"
        "    return X.T @ r / len(y), r.mean()",
    ],
    "gradient_descent": [
        _DESCENT.format(stored="w", slope="grad_b"),
        _DESCENT.format(stored="w.copy()", slope="gradient(X, y, w, b)[1]"),
    ],
}

# One list for each written question, in the lesson's order.
WRITTEN = [
    [
        "Sample: Population is in the thousands, so its weight overshoots at every step.",
        "Sample: the learning rate was too big.",
    ],
    [
        "Sample: the two move together, so each weight is read with the other held fixed.",
        "Sample: more rooms make a house cheaper.",
    ],
    [
        "Sample: the streak is the capped prices, and the errors grow for dearer districts.",
        "Sample: some points are outliers.",
    ],
]
