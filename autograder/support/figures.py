"""The numbers that `linreg-kit build` writes to solutions/results.json.

The lesson quotes them, and the hidden tests compare answers with the scikit-learn ones. Recording
those at build time spares every grading run the seconds that importing scikit-learn takes.
"""

import math
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.linear_model import LinearRegression

import reference
from linreg_kit.checks.question import settings_beside
from linreg_kit.release.literals import rounded
from linreg_lab import datasets
from linreg_lab.datasets import Array

# Few enough that every BLAS library agrees on them, and more than the tolerances need.
WEIGHT_DIGITS, SCORE_DIGITS, QUOTED_DIGITS = 8, 11, 6
# For descent on the standardised features. None takes a round rate that suits the data.
DESCENT_LR: float | None = None
# The first of these that reaches the exact fit's test score is used. More would be slow to grade.
DESCENT_STEPS = (200, 500, 1000, 2000, 5000)
# Well inside the margin that the hidden check allows.
CONVERGED_R2 = 1e-4
# A correlation matrix with a smaller eigenvalue leaves too few digits to mark an exact fit by.
DEPENDENT = 1e-8


def compute() -> dict[str, Any]:
    X_train, y_train, X_test, y_test = datasets.split()
    _require_a_unique_fit(X_train, y_train, y_test)
    model = LinearRegression().fit(X_train, y_train)
    # Score the rounded weights, because those are what answers will be given.
    model.coef_ = np.array(rounded(model.coef_, WEIGHT_DIGITS))
    model.intercept_ = rounded(model.intercept_, WEIGHT_DIGITS)
    predictions = model.predict(X_test)
    scores = {
        "test_mse": metrics.mean_squared_error(y_test, predictions),
        "test_r2": metrics.r2_score(y_test, predictions),
        "test_mae": metrics.mean_absolute_error(y_test, predictions),
    }

    w, b = reference.normal_equation(X_train, y_train)
    mean, spread = X_train.mean(axis=0), X_train.std(axis=0)
    Z_train, Z_test = (X_train - mean) / spread, (X_test - mean) / spread
    correlations = Z_train.T @ Z_train / len(Z_train)
    limit = 1 / np.linalg.eigvalsh(correlations).max()
    lr = _learning_rate(limit)
    steps = _steps_needed(lr, correlations, model.coef_ * spread, Z_test, y_test - y_train.mean())
    w_gd, b_gd, _ = reference.gradient_descent(Z_train, y_train, lr, steps)
    design = np.c_[np.ones(len(X_train)), X_train]
    with_target = np.corrcoef(X_train.T, y_train)[-1, :-1]
    slope, intercept = reference.normal_equation(*datasets.forty_points())
    quoted = {
        "data": {
            "name": datasets.NAME,
            "target": datasets.TARGET,
            "strongest_feature": datasets.FEATURES[np.abs(with_target).argmax()],
            "largest_feature": datasets.FEATURES[np.square(X_train).sum(axis=0).argmax()],
        },
        "rows": {"train": len(y_train), "test": len(y_test)},
        "forty_points": {
            "true_slope": datasets.TRUE_SLOPE,
            "true_intercept": datasets.TRUE_INTERCEPT,
            "slope": slope[0],
            "intercept": intercept,
        },
        "normal_equation": {
            "weights": dict(zip(datasets.FEATURES, w)),
            "intercept": b,
            "test_mse": reference.mse_loss(X_test, y_test, w, b),
            "test_r2": reference.r2_score(X_test, y_test, w, b),
            "test_rmse": reference.rmse(X_test, y_test, w, b),
            "test_adjusted_r2": reference.adjusted_r2(X_test, y_test, w, b),
            "largest_test_prediction": reference.predict(X_test, w, b).max(),
        },
        "gradient_descent": {
            "lr": lr,
            "steps": steps,
            "largest_stable_lr": limit,
            "diverging_lr": rounded(1.06 * limit, 2),
            "raw_diverges": bool(lr * np.linalg.eigvalsh(design.T @ design).max() > len(design)),
            "test_mse": reference.mse_loss(Z_test, y_test, w_gd, b_gd),
            "test_r2": reference.r2_score(Z_test, y_test, w_gd, b_gd),
        },
        **(_california(correlations, y_train) if datasets.NAME == "California housing" else {}),
    }
    return {
        **rounded(quoted, QUOTED_DIGITS),
        "scikit_learn": {
            "weights": dict(zip(datasets.FEATURES, model.coef_.tolist())),
            "intercept": model.intercept_,
            **rounded(scores, SCORE_DIGITS),
        },
    }


def _require_a_unique_fit(X: Array, y: Array, y_test: Array) -> None:
    table, names = np.c_[X, y], np.array([*datasets.FEATURES, datasets.TARGET])
    if min(len(y), len(y_test)) <= len(names):
        raise ValueError(
            f"TEST_SHARE in datasets.py gives {len(y)} training and {len(y_test)} test rows, and "
            f"each set needs more than {len(names)}."
        )
    if constant := names[np.ptp(table, axis=0) == 0].tolist():
        raise ValueError(f"{constant} never vary. Name them in LEFT_OUT in datasets.py.")
    sizes, directions = np.linalg.eigh(np.corrcoef(table.T))
    if sizes[0] < DEPENDENT:
        involved = names[np.abs(directions[:, 0]) > 0.01].tolist()
        raise ValueError(f"{involved} determine each other. Name one in LEFT_OUT in datasets.py.")


def _learning_rate(limit: float) -> float:
    if DESCENT_LR is None:
        digit = 10.0 ** math.floor(math.log10(0.85 * limit))
        return float(f"{0.85 * limit // digit * digit:.1g}")
    if not 0 < DESCENT_LR < limit:
        raise ValueError(
            f"DESCENT_LR is {DESCENT_LR}, but on this data descent diverges above {limit:.3g}. "
            "Use a smaller positive rate, or None."
        )
    return DESCENT_LR


def _steps_needed(lr: float, correlations: Array, best: Array, Z: Array, centred_y: Array) -> int:
    """Find where descent ends by algebra, so that a slip in the reference is not blamed on data."""
    one_step = np.eye(len(best)) - 2 * lr * correlations
    goal = metrics.r2_score(centred_y, Z @ best)
    for steps in DESCENT_STEPS:
        weights = best - np.linalg.matrix_power(one_step, steps) @ best
        if abs(metrics.r2_score(centred_y, Z @ weights) - goal) < CONVERGED_R2:
            return steps
    if "gradient_descent" not in settings_beside(reference.predict)["questions"]:
        return steps
    slowest = np.abs(np.linalg.eigh(correlations)[1][:, 0]).argmax()
    raise ValueError(
        f"Descent at lr {lr} is still short of the exact fit after {steps} steps. The feature "
        f"nearest to repeating others is {datasets.FEATURES[slowest]!r}: name it in LEFT_OUT in "
        "datasets.py, or change DESCENT_LR or DESCENT_STEPS."
    )


def _california(correlations: Array, y: Array) -> dict[str, Any]:
    """Return what only the passages about California quote."""
    if datasets.TARGET != "MedHouseVal":
        raise ValueError("NAME in datasets.py still says California housing. Name the new data.")
    rooms, bedrooms = map(datasets.FEATURES.index, ("AveRooms", "AveBedrms"))
    return {
        "price_cap": {"value": y.max(), "share": np.mean(y == y.max())},
        "rooms_bedrooms_correlation": correlations[rooms, bedrooms],
    }
