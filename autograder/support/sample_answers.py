"""Typical mistakes and written answers, made up for the sample class of `linreg-kit demo`."""

from itertools import product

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

# For each written question, in the lesson's order: an answer is one choice from each of its lists.
_SENTENCES = [
    [
        [
            "The raw features have very different scales, so one step size cannot suit them all.",
            "A large feature gives a large gradient, and its weight overshoots more each step.",
            "The learning rate was too big.",
        ],
        ["Population is to blame, since it runs into the thousands.", "I blame MedInc.", ""],
        ["Once standardised, every direction is about as steep.", "Scaling fixes it.", ""],
    ],
    [
        ["No, this is not a cause.", "Yes, more rooms make a house cheaper.", "Probably not."],
        ["Each weight is read with the others held fixed.", "The data may be noisy.", ""],
        ["Rooms and bedrooms rise together, so their weights partly cancel.", ""],
    ],
    [
        ["The streak is the capped prices.", "Some points are outliers.", ""],
        ["They all have the value 5, so the residual is the prediction minus 5.", ""],
        ["Errors grow for dearer districts, so one figure misleads.", "The fan is noise.", ""],
    ],
]
WRITTEN = [[" ".join(filter(None, some)) for some in product(*lists)] for lists in _SENTENCES]
