"""The lesson's data: three houses, forty synthetic points and one real table."""

import csv
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

# The real table. The checks, figures and pictures all follow from this block.
NAME = "California housing"
SHORT_NAME = "California"  # as in "the California test set"
FILE = "california_housing.csv"  # in data/, with the columns' names on its first line
TARGET = "MedHouseVal"
UNIT = "$100,000"  # the target's
LEFT_OUT: list[str] = []  # columns that are neither features nor the target
TEST_SHARE = 0.2
ROW_ORDER: str | None = "shuffled_rows.txt"  # in data/, or None for a fixed shuffle

Array = NDArray[np.float64]
SEPARATORS = ",;\t"
TRUE_SLOPE, TRUE_INTERCEPT = 2.6, 5.0


def _in_data(name: str) -> Path:
    # `data` stands beside this package in the release, and further up in the instructor's course.
    for folder in Path(__file__).resolve().parents[1:4]:
        if (folder / "data" / name).is_file():
            return folder / "data" / name
    raise FileNotFoundError(f"data/{name} is missing. Put it back, or name the new file here.")


def _header() -> tuple[str, list[str]]:
    """Return the separator and the columns' names."""
    with PATH.open(encoding="utf-8-sig", errors="replace") as file:
        line = file.readline()
    separator = max(SEPARATORS, key=line.count)
    names = [name.strip() for name in next(csv.reader([line], delimiter=separator))]
    if missing := [name for name in (TARGET, *LEFT_OUT) if name not in names]:
        raise ValueError(f"data/{FILE} has no column {missing[0]!r}. Its first line has {names}.")
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise ValueError(f"data/{FILE} has two columns called {twice[0]!r}.")
    return separator, names


PATH = _in_data(FILE)
SEPARATOR, COLUMNS = _header()
# A column with no name holds row numbers, as pandas writes them, or nothing.
FEATURES = [name for name in COLUMNS if name not in ("", TARGET, *LEFT_OUT)]


def three_houses() -> tuple[Array, Array]:
    """Return X (size in 100 square metres, age in decades) and y (price in $100,000)."""
    return np.array([[1.0, 3.0], [2.0, 1.0], [3.0, 2.0]]), np.array([4.0, 5.0, 9.0])


def forty_points() -> tuple[Array, Array]:
    """Return X of shape (40, 1) and y: a known line plus noise."""
    # Unlike `default_rng`, this generator gives the same numbers in every NumPy version.
    random = np.random.RandomState(7)
    x = random.uniform(0, 4, size=40)
    return x[:, None], TRUE_SLOPE * x + TRUE_INTERCEPT + random.normal(0, 1.5, size=40)


@cache
def _rows() -> Array:
    """Return the real table in the file's order, with the target last."""
    used = [COLUMNS.index(name) for name in (*FEATURES, TARGET)]
    # Only numbers are read, and Latin-1 lets any other bytes pass.
    lines = [line for line in PATH.read_text("latin-1").split("\n") if line.strip(f" {SEPARATORS}")]
    try:
        rows = np.loadtxt(lines[1:], float, None, SEPARATOR, usecols=used, quotechar='"', ndmin=2)
        return np.asarray_chkfinite(rows)
    except ValueError as error:
        raise ValueError(
            f"data/{FILE} needs a number in every cell, or the column named in LEFT_OUT: {error}"
        ) from None


@cache
def _order() -> NDArray[np.int_]:
    count = len(_rows())
    if ROW_ORDER is None:
        return np.random.RandomState(0).permutation(count)
    order = np.loadtxt(_in_data(ROW_ORDER), dtype=int)
    if not np.array_equal(np.sort(order), np.arange(count)):
        raise ValueError(
            f"data/{ROW_ORDER} does not order the {count} rows of {FILE}. Set ROW_ORDER = None."
        )
    return order


def table() -> dict[str, Array]:
    """Return the real table's features and target, by name."""
    return dict(zip((*FEATURES, TARGET), _rows().T.copy()))


def split() -> tuple[Array, Array, Array, Array]:
    """Return X_train, y_train, X_test and y_test."""
    train, test = np.split(_rows()[_order()], [round(len(_rows()) * (1 - TEST_SHARE))])
    return train[:, :-1].copy(), train[:, -1].copy(), test[:, :-1].copy(), test[:, -1].copy()


# Notebooks that are already handed out use these names.
CALIFORNIA, california_split = PATH, split
