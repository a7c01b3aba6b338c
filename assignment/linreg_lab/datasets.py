"""The lesson's data: three houses, forty synthetic points and California housing."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# `data` stands beside this package in the release, and further up in the instructor's course.
DATA = next(
    folder / "data"
    for folder in Path(__file__).resolve().parents
    if (folder / "data" / "california_housing.csv").is_file()
)
CALIFORNIA = DATA / "california_housing.csv"
FEATURES = CALIFORNIA.read_text(encoding="utf-8").split("\n", 1)[0].split(",")[:-1]
TRAINING_ROWS = 16_512
TRUE_SLOPE, TRUE_INTERCEPT = 2.6, 5.0


def three_houses() -> tuple[Array, Array]:
    """Return X (size in 100 square metres, age in decades) and y (price in $100,000)."""
    return np.array([[1.0, 3.0], [2.0, 1.0], [3.0, 2.0]]), np.array([4.0, 5.0, 9.0])


def forty_points() -> tuple[Array, Array]:
    """Return X of shape (40, 1) and y: a known line plus noise."""
    # Unlike `default_rng`, this generator gives the same numbers in every NumPy version.
    random = np.random.RandomState(7)
    x = random.uniform(0, 4, size=40)
    return x[:, None], TRUE_SLOPE * x + TRUE_INTERCEPT + random.normal(0, 1.5, size=40)


def california_split() -> tuple[Array, Array, Array, Array]:
    """Return X_train, y_train, X_test and y_test."""
    table = np.loadtxt(CALIFORNIA, delimiter=",", skiprows=1)
    table = table[np.loadtxt(DATA / "shuffled_rows.txt", dtype=int)]
    train, test = table[:TRAINING_ROWS], table[TRAINING_ROWS:]
    return train[:, :-1].copy(), train[:, -1].copy(), test[:, :-1].copy(), test[:, -1].copy()
