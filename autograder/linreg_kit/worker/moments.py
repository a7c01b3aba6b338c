"""Tells whether an answer can behave differently at the end than just after its own cell.

Judging it at that earlier moment takes another run of the notebook, which is often not needed.
"""

import ast
import numbers
from types import FunctionType, ModuleType
from typing import Any

from ..checks.names import names_read
from ..checks.stand_ins import Env
from .statements import IMPORTS, Statement


class Witness:
    """Watches one answer from the end of the cell that defines it."""

    def __init__(self, function: Any, env: Env, cells_run: int) -> None:
        self.cells_run, self._env = cells_run, env
        self._seen = {name: env.get(name) for name in names_read(function, env)}
        self._fixed = all(map(self._cannot_change, (function, *self._seen.values())))
        self._anything_ran = False

    def note(self, later: Statement) -> None:
        node = later.node
        # A plain definition or import only binds a name, which shows when the values are compared.
        if not isinstance(node, (ast.FunctionDef, *IMPORTS)) or getattr(node, "decorator_list", []):
            self._anything_ran = True
            self._fixed &= not later.sets_an_attribute

    @property
    def may_differ(self) -> bool:
        return self._anything_ran or self._rebound

    @property
    def settled(self) -> bool:
        """Only the process's own settings can have changed, and those show as errors."""
        return self._fixed and not self._rebound

    @property
    def _rebound(self) -> bool:
        return any(self._env.get(name) is not value for name, value in self._seen.items())

    def _cannot_change(self, value: Any) -> bool:
        if isinstance(value, FunctionType) and value.__globals__ is self._env:
            held = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
            return not (value.__closure__ or vars(value)) and all(map(_is_constant, held))
        if isinstance(value, ModuleType):
            return value.__name__.partition(".")[0] in ("math", "numpy", "scipy")
        return _is_constant(value)


def _is_constant(value: Any) -> bool:
    return value is None or isinstance(value, (numbers.Number, str))
