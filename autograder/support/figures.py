"""The numbers that `linreg-kit build` writes to solutions/results.json.

The lesson quotes them, and the hidden tests compare answers with the scikit-learn ones. Recording
those at build time spares every grading run the seconds that importing scikit-learn takes.
"""

from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.linear_model import LinearRegression

import reference
from linreg_kit.release.literals import rounded
from linreg_lab import datasets

# Few enough that every BLAS library agrees on them, and more than the tolerances need.
WEIGHT_DIGITS, SCORE_DIGITS, QUOTED_DIGITS = 8, 11, 6
DESCENT_LR, DESCENT_STEPS = 0.4, 200


def compute() -> dict[str, Any]:
    X_train, y_train, X_test, y_test = datasets.california_split()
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
    w_gd, b_gd, _ = reference.gradient_descent(Z_train, y_train, DESCENT_LR, DESCENT_STEPS)
    slope, intercept = reference.normal_equation(*datasets.forty_points())
    quoted = {
        "rows": {"train": len(y_train), "test": len(y_test)},
        "price_cap": {"value": y_train.max(), "share": np.mean(y_train == y_train.max())},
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
            "lr": DESCENT_LR,
            "steps": DESCENT_STEPS,
            "largest_stable_lr": 1 / np.linalg.eigvalsh(np.corrcoef(X_train.T)).max(),
            "test_mse": reference.mse_loss(Z_test, y_test, w_gd, b_gd),
            "test_r2": reference.r2_score(Z_test, y_test, w_gd, b_gd),
        },
        "rooms_bedrooms_correlation": np.corrcoef(X_train[:, 2], X_train[:, 3])[0, 1],
    }
    return {
        **rounded(quoted, QUOTED_DIGITS),
        "scikit_learn": {
            "weights": dict(zip(datasets.FEATURES, model.coef_.tolist())),
            "intercept": model.intercept_,
            **rounded(scores, SCORE_DIGITS),
        },
    }
