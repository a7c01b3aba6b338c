"""Works out what a notebook needs from the lesson and from the libraries, by the words in it.

Running all of the lesson, or importing all that it imports, would take many times as long as
grading. A word that turns out not to be a name costs only time.
"""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from ..course.folder import Course
from ..course.lesson import built_text, code_cells
from ..wire import Cell, Load
from ..worker.statements import IMPORTS, IPYTHON_SYNTAX, Statement, split


class Weight(IntEnum):
    """Each has a warm parent of its own, so that a plain notebook never pays for a heavy one."""

    LIGHT = 0
    # Slower to fork.
    HEAVY = 1
    # Every call is traced once a banned library is loaded.
    BANNED = 2


@dataclass(frozen=True)
class WarmUp:
    """Statements for a parent to run before it forks. They are ours or the lesson's."""

    weight: Weight = Weight.LIGHT
    statements: list[str] = field(default_factory=list)


NO_WARM_UP = WarmUp()
_PLOTTING = "from linreg_kit.worker.surroundings import start_plotting; start_plotting()"
# Much of scikit-learn is set up by its first use.
_LEARNING = """\
import sklearn.datasets, sklearn.linear_model, sklearn.metrics, sklearn.pipeline
sklearn.linear_model.LinearRegression().fit([[0], [1]], [0, 1]).score([[0], [1]], [0, 1])"""
# What calls for it, the weight that it brings, and what to run. Each of a pair of words is needed,
# since `hist` and `stats` are more often a student's variables.
_LIBRARIES = [
    ("random", Weight.LIGHT, "import numpy.random"),
    ("testing unittest doctest", Weight.LIGHT, "import doctest, numpy.testing"),
    ("scipy", Weight.LIGHT, "import scipy.linalg"),
    ("tqdm", Weight.HEAVY, "import tqdm.auto"),
    ("IPython get_ipython", Weight.HEAVY, "get_ipython()"),
    ("scipy+optimize", Weight.HEAVY, "import scipy.optimize"),
    ("pandas", Weight.HEAVY, "import pandas"),
    ("matplotlib pylab seaborn plot plots pandas+hist animation", Weight.HEAVY, _PLOTTING),
    ("sympy", Weight.HEAVY, "import sympy"),
    ("seaborn", Weight.BANNED, "import seaborn"),
    ("sklearn", Weight.BANNED, _LEARNING),
    ("scipy+stats", Weight.BANNED, "import scipy.stats"),
    ("statsmodels", Weight.BANNED, "import statsmodels.api"),
]
# A line that is only a comment. With a quote or a brace, it could be the inside of a string.
_COMMENT = re.compile(r"""(?m)^[ \t]*#[^"'{\n]*$""")
WORD = re.compile(r"\w+")
_CONTINUATION = r"\n*([ \t]+\S|else\b|elif\b)"
_NUMBERS_AND_LAYOUT = re.compile(r"[\d\s.+-]+")


class Givens:
    def __init__(self, course: Course) -> None:
        self._questions = list(course.settings.questions)
        cells = code_cells(built_text(course))
        provided = course.reference.with_needs(course.reference.provided)
        parsed = {cell: split(Cell(1, cell))[0] for cell in (provided, *cells)}
        lesson = [
            statement
            for statements in parsed.values()
            for statement in statements
            if statement.binds.isdisjoint(self._questions)
        ]
        self._texts = frozenset(statement.text for statement in lesson)
        self._binds = {
            cell: set().union(*(statement.binds for statement in statements))
            for cell, statements in parsed.items()
            if all(statement.text in self._texts for statement in statements)
        }
        self._pictures = {_outline(cell) for cell, binds in self._binds.items() if not binds}
        self._makers = {
            source: (binds, set(WORD.findall(source)))
            for statement in lesson
            for source, binds in _makers(statement)
        }

    def for_notebook(
        self, cells: Sequence[Cell], files: Mapping[str, bytes]
    ) -> tuple[Load, WarmUp]:
        # Students are asked to try other numbers in a picture, and it is still only a picture.
        cells = [cell for cell in cells if _outline(cell.source) not in self._pictures]
        own = [self.own_part(cell.source) for cell in cells]
        own += [text.decode(errors="replace") for name, text in files.items() if name[-3:] == ".py"]
        words = set(WORD.findall(_COMMENT.sub("", "\n".join(own))))
        if any(map(IPYTHON_SYNTAX.search, own)):
            words.add("IPython")
        prelude: list[str] = []
        for source, (binds, reads) in reversed(self._makers.items()):
            if "*" in binds or not binds.isdisjoint(words):
                prelude.insert(0, source)
                words |= reads
        kept = [c for c in cells if c.source not in self._binds or self._binds[c.source] & words]
        wanted = [
            (weight, source)
            for signs, weight, source in _LIBRARIES
            if any(words.issuperset(sign.split("+")) for sign in signs.split())
        ]
        weight = max((weight for weight, _ in wanted), default=Weight.LIGHT)
        load = Load(kept, self._questions, prelude, self._texts, dict(files))
        return load, WarmUp(weight, [*(source for _, source in wanted), *prelude])

    def own_part(self, source: str) -> str:
        """Take the lesson's statements out of an edited cell or a script."""
        if source in self._binds:
            return ""
        source = f"\n{source}\n"
        for text in self._texts:
            if text in source:
                source = re.sub(rf"\n{re.escape(text)}\n(?!{_CONTINUATION})", "\n", source)
        return source


def _outline(source: str) -> str:
    return _NUMBERS_AND_LAYOUT.sub("", _COMMENT.sub("", source))


def _makers(statement: Statement) -> list[tuple[str, set[str]]]:
    """Return the source that gives each of a lesson statement's names. A picture gives none."""
    if not isinstance(statement.node, ast.AST) or statement.waits_for_an_answer:
        return []
    if isinstance(statement.node, IMPORTS):
        return [(ast.unparse(part.node), part.binds) for part in statement.parts()]  # type: ignore[arg-type]
    return [(statement.text, statement.binds)]
