"""The real table as the hidden checks use it, with scikit-learn's recorded results."""

import json
from pathlib import Path
from typing import Any

import numpy as np

import reference
from inputs import REAL_DATA
from linreg_kit.checks.question import Call
from linreg_lab import datasets
from linreg_lab.datasets import Array

NAME, SHORT_NAME = datasets.NAME, datasets.SHORT_NAME
FIGURES = json.loads(Path(reference.__file__).with_name("results.json").read_bytes())
SCIKIT_LEARN = FIGURES["scikit_learn"]
WEIGHTS = np.array(list(SCIKIT_LEARN["weights"].values()))
INTERCEPT = SCIKIT_LEARN["intercept"]
# Half a unit in the last of the three decimals that the lesson quotes.
R2_MARGIN = 5e-4

X_train, y_train, X_test, y_test = datasets.split()
Z_train, Z_test = ((X - X_train.mean(axis=0)) / X_train.std(axis=0) for X in (X_train, X_test))

TEST_SET = Call(f"the {SHORT_NAME} test set", (X_test, y_test, WEIGHTS, INTERCEPT)).suggests(
    *REAL_DATA
)
# Runs before the whole set, on which an (n, 1) against (n,) slip would build a huge table.
_few = min(max(20, len(WEIGHTS) + 2), len(y_test))
SAMPLE = Call(f"{_few} {SHORT_NAME} rows", (X_test[:_few], y_test[:_few], WEIGHTS, INTERCEPT))


def miniature(X: Array, y: Array) -> tuple[Array, Array]:
    """Return a few rows with the same means and covariances, and so the same fit and descent."""
    table = np.c_[X, y]
    offsets = np.sqrt(table.shape[1]) * np.linalg.cholesky(np.cov(table.T, bias=True)).T
    rows = table.mean(axis=0) + np.r_[offsets, -offsets]
    return rows[:, :-1].copy(), rows[:, -1].copy()


def matches_scikit_learn(X: Array, fit: Any) -> bool:
    """Say whether the (w, b) that `fit` starts with reach scikit-learn's test R squared."""
    r2 = reference.r2_score(X, y_test, np.asarray(fit[0]), fit[1])
    return bool(abs(r2 - SCIKIT_LEARN["test_r2"]) < R2_MARGIN)
