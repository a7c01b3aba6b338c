"""Picks out a notebook's experiments, so that a first, quicker run can do without them.

Plots and comparisons cost many times what the answers do. This goes by patterns, which is safe
because a run without those cells stands only if it earns full marks.
"""

import re
from collections.abc import Mapping, Sequence

from ..course.folder import Course
from ..wire import Cell, Load
from .givens import WORD, Givens, WarmUp, Weight

_DEFINED = re.compile(r"(?m)\b(?:def|class) +(\w+)|^(\w[\w, ]*)=|\b(\w+) *= *lambda\b")
_IMPORTED = re.compile(r"\bimport\b.*")
_SETS_ANYTHING = re.compile(r"import +\*|%run\b|%%writefile|\b(exec|globals)\(")


def first_look(
    cells: Sequence[Cell], files: Mapping[str, bytes], course: Course, givens: Givens, whole: Weight
) -> tuple[Load, WarmUp] | None:
    """Return the quicker run, if it needs a lighter parent than the `whole` notebook does."""
    if whole == Weight.LIGHT:
        return None
    load, warm_up = givens.for_notebook(_without_experiments(cells, course, givens), files)
    return (load, warm_up) if warm_up.weight < whole else None


def _without_experiments(cells: Sequence[Cell], course: Course, givens: Givens) -> list[Cell]:
    """Leave out each cell that tries an answer or needs a large library, and redefines nothing."""
    questions, own = {*course.settings.questions}, {c: givens.own_part(c.source) for c in cells}

    def is_experiment(cell: Cell) -> bool:
        if not own[cell].strip() or _SETS_ANYTHING.search(own[cell]):
            return False
        uses_an_answer = not questions.isdisjoint(WORD.findall(own[cell]))
        costly = uses_an_answer or givens.for_notebook([cell], {})[1].weight
        return bool(costly) and questions.isdisjoint(_set_by(own[cell]))

    experiments = set(filter(is_experiment, cells))
    at_stake = {*course.reference.provided}.union(
        *(_defined_by(own[cell]) for cell in cells if cell not in experiments)
    )
    return [cell for cell in cells if cell not in experiments or at_stake & _set_by(own[cell])]


def _defined_by(source: str) -> set[str]:
    return set(WORD.findall(" ".join(map("".join, _DEFINED.findall(source)))))


def _set_by(source: str) -> set[str]:
    return _defined_by(source).union(*map(WORD.findall, _IMPORTED.findall(source)))
