"""Reduces whatever an answer returns to plain values, which are safe to carry and to compare."""

import numbers
from collections import deque
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import chain
from typing import Any

import numpy as np

# Far above any right result, and low enough that a forged or runaway one stays cheap to carry.
MAX_NUMBERS = 200_000
MAX_DEPTH = 6
# Rows from which a table is quicker to handle column by column.
LONG_TABLE = 100
_COST_OF_A_LIST = 4
_COST_OF_TEXT = 12
_FLOAT = np.dtype(float)
_NUMBERS = {float, int, np.float64}


class Table:
    """Stands for a long list of like rows. Each column is a float array with an entry a row."""

    def __init__(self, columns: list[Any]) -> None:
        self.columns = columns

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, row: int) -> list[Any]:
        return [column[row].tolist() for column in self.columns]

    def __iter__(self) -> Iterator[list[Any]]:
        return map(list, zip(*(column.tolist() for column in self.columns)))


LISTS = (list, Table)


def plain(value: Any, text: Callable[[str], str] = lambda _: "text") -> Any:
    """Reduce a result to None, floats, float arrays and `LISTS`; anything else to a description."""
    if isinstance(value, float):
        return float(value)
    try:
        return _Reducer(text).reduce(value, 0)
    except OverflowError:
        return "something far too large"


def with_lists(value: Any) -> Any:
    """Unfold the tables in a plain value, for an author's own code."""
    return list(map(with_lists, value)) if isinstance(value, LISTS) else value


class _Reducer:
    def __init__(self, text: Callable[[str], str]) -> None:
        self._text, self._room = text, MAX_NUMBERS

    def _spend(self, cost: int) -> None:
        self._room -= cost
        if self._room < 0:
            raise OverflowError

    def reduce(self, item: Any, depth: int) -> Any:
        if type(item) is np.ndarray and item.dtype is _FLOAT and 0 < item.ndim <= 2:
            if item.size >= self._room:
                return f"an array of shape {item.shape}"
            self._room -= item.size + _COST_OF_A_LIST
            return item.copy()
        if type(item) is Table:
            self._spend(len(item) + sum(column.size for column in item.columns))
            return item
        if isinstance(item, (list, tuple, deque)) and depth < MAX_DEPTH:
            self._spend(_COST_OF_A_LIST + len(item))
            if len(item) > LONG_TABLE and (columns := _columns(item, self._room)):
                self._spend(sum(column.size for column in columns))
                return Table(columns)
            return [float(x) if isinstance(x, float) else self.reduce(x, depth + 1) for x in item]
        self._spend(1)
        if hasattr(item, "__array__") and depth < MAX_DEPTH:
            return self._array(np.asarray(item), depth)
        if item is None:
            return None
        if isinstance(item, (numbers.Real, Decimal)) and not isinstance(item, bool):
            return float(item)
        self._spend(_COST_OF_TEXT)
        if isinstance(item, str):
            return self._text(item)
        return f"an object of type {type(item).__name__[:40]}"

    def _array(self, array: Any, depth: int) -> Any:
        if array.size >= self._room:
            return f"an array of shape {array.shape}"
        if array.dtype.kind == "c" and not array.imag.any():
            array = array.real
        if array.dtype.kind not in "fiu":
            return self.reduce(array.tolist(), depth + 1)
        self._spend(array.size + array.ndim)
        return array.astype(float) if array.ndim else float(array)


def _columns(rows: Any, room: int) -> list[Any]:
    """Return a regular table of numbers and vectors as float arrays. Anything else gives none."""
    alike = {*map(type, rows)} <= {list, tuple} and len({*map(len, rows)}) == 1
    if not alike or len(rows) * len(rows[0]) > room:
        return []
    columns = list(zip(*rows))
    if not all(_is_regular(column, room // len(columns)) for column in columns):
        return []
    return [np.array(column, dtype=float) for column in columns]


def _is_regular(column: Any, room: int) -> bool:
    kinds, widest = {*map(type, column)}, room / len(column)
    if kinds == {np.ndarray}:
        forms = {(entry.shape, entry.dtype) for entry in column}
        return forms == {((column[0].size,), _FLOAT)} and 0 < column[0].size < widest
    if kinds == {list} and len({*map(len, column)}) == 1 and 0 < len(column[0]) < widest:
        kinds = {*map(type, chain(*column))}
    return kinds <= _NUMBERS
