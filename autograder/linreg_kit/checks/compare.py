"""Finds the first difference between a plain result and the expected one: type, shape, value."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .spec import Tolerance
from .values import LISTS, Table

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Difference:
    # "parts", "length" or "entry" of a table, "type", "shape" or "value".
    kind: str
    got: Any
    expected: Any
    part: int | None = None
    column: int | None = None
    row: int | None = None


def as_array(value: Any) -> Array | None:
    """Return a number, an array or a regular list of them as an array; otherwise None."""
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    return array if array.dtype.kind == "f" else None


def misses(got: Array, expected: Array, tolerance: Tolerance) -> NDArray[np.bool_]:
    return np.asarray(~_hits(got, expected, tolerance))


def _hits(got: Array, expected: Array, tolerance: Tolerance) -> Any:
    size: Any = np.abs(expected)
    if not tolerance.per_entry:
        size = size.item(size.argmax()) if size.size else 0
    return np.abs(got - expected) <= tolerance.rtol * size + tolerance.atol


def difference(
    got: Any, expected: Any, tolerance: Tolerance, only: Collection[int] = ()
) -> Difference | None:
    """Compare whole results, or with `only`, just the parts at those positions."""
    if not isinstance(expected, tuple):
        return _in_part(got, expected, tolerance, None)
    if not isinstance(got, list) or len(got) != len(expected):
        return Difference("parts", got, expected)
    for part in only or range(len(expected)):
        if found := _in_part(got[part], expected[part], tolerance, part):
            return found
    return None


def _in_part(got: Any, expected: Any, tolerance: Tolerance, part: int | None) -> Difference | None:
    # The commonest case by far, and much quicker without NumPy.
    numbers = type(got) is float and isinstance(expected, float)
    if numbers and abs(got - expected) <= tolerance.rtol * abs(expected) + tolerance.atol:
        return None
    if not isinstance(expected, list) or (expected and not isinstance(expected[0], tuple)):
        return _in_numbers(got, expected, tolerance, part, None)
    if isinstance(got, np.ndarray):
        got = got.tolist()
    if not isinstance(got, LISTS):
        return Difference("type", got, expected, part)
    if len(got) != len(expected):
        return Difference("length", got, expected, part)
    for row, entry in enumerate([got[0]] if isinstance(got, Table) else got):
        if not isinstance(entry, list) or len(entry) != len(expected[0]):
            return Difference("entry", entry, expected[row], part, row=row)
    columns = got.columns if isinstance(got, Table) else zip(*got)
    for column, (mine, right) in enumerate(zip(columns, zip(*expected))):
        if found := _in_numbers(mine, right, tolerance, part, column):
            return found
    return None


def _in_numbers(
    got: Any, expected: Any, tolerance: Tolerance, part: int | None, column: int | None
) -> Difference | None:
    """With `column`, both sides hold one value per row, and the first bad row is reported."""
    mine, right = as_array(got), np.asarray(expected, dtype=float)
    if mine is not None and mine.shape == right.shape:
        hits = _hits(mine, right, tolerance)
        if np.count_nonzero(hits) == right.size:
            return None
        if column is None:
            return Difference("value", mine, right, part)
        row = int(np.argwhere(~hits)[0, 0])
        return Difference("value", mine[row], right[row], part, column, row)
    if column is None:
        return Difference("type" if mine is None else "shape", got, right, part)
    shapes = [getattr(as_array(value), "shape", None) for value in got]
    row = next(row for row, shape in enumerate(shapes) if shape != right.shape[1:])
    kind = "type" if shapes[row] is None else "shape"
    return Difference(kind, got[row], right[row], part, column, row)


def numbers_at(value: Any, where: Difference) -> Array | None:
    """Return the part or table column of `value` that `where` is about."""
    try:
        if where.part is not None:
            value = value[where.part]
        if where.column is not None:
            value = [entry[where.column] for entry in value]
    except (TypeError, IndexError):
        return None
    return as_array(value)
