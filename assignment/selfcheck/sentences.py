"""Puts a difference into words: what came back, and what was expected."""

from typing import Any

import numpy as np

from .compare import Array, Difference, as_array
from .failure import printable
from .spec import Spec

SHOWN_ENTRIES = 8


def sentence(spec: Spec, found: Difference) -> str:
    subject = "" if found.part is None else spec.parts[found.part]
    if found.row is not None:
        subject += f"[{found.row}]"
    if subject:
        subject = f"`{subject}`"
    if found.column is not None:
        subject = f"the `{spec.columns[found.column]}` in {subject}"
    if found.kind == "value":
        got, expected = _told_apart(found.got, found.expected)
        expected += f" ({spec.source})" if spec.source else ""
    elif found.kind == "length":
        got, expected = (_count(len(side), "entry") for side in (found.got, found.expected))
    else:
        got, expected = _form(found.got), _form(found.expected)
        if found.kind in ("parts", "entry"):
            expected = f"({', '.join(spec.parts if found.kind == 'parts' else spec.columns)})"
    return f"returned {got}{' for ' + subject if subject else ''}; expected {expected}."


def _count(count: int, noun: str) -> str:
    return f"{count} {noun if count == 1 else noun.replace('y', 'ie') + 's'}"


def _form(value: Any) -> str:
    if value is None or isinstance(value, str):
        return printable(str(value))
    array = as_array(value)
    if array is None or (isinstance(value, list) and array.ndim == 1):
        return f"a list or tuple of {_count(len(value), 'item')}"
    return f"an array of shape {array.shape}" if array.ndim else "a single number"


def show(value: Any, digits: int = 6) -> str:
    array = np.asarray(value)
    if not array.ndim:
        return f"{array.item() + 0:.{digits}g}"
    return f"[{', '.join(show(item, digits) for item in array)}]"


def _told_apart(got: Array, expected: Array) -> tuple[str, str]:
    """Show both values with enough digits, and the right stretch of entries, to see the gap."""
    after = ""
    if got.size > SHOWN_ENTRIES:
        got, expected = got.ravel(), expected.ravel()
        worst = int(np.argmax(np.abs(got - expected)))
        got, expected = got[worst], expected[worst]
        after = f" at index {worst}"
    digits = next((d for d in (6, 9, 12) if show(got, d) != show(expected, d)), 15)
    return show(got, digits) + after, show(expected, digits)
