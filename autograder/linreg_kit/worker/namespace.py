"""Runs only the statements that an answer needs, at the moment it first uses their names.

Python asks a function's `__builtins__` for any name that is not a global. Each statement is given
a `_Resolver` there, which finds and runs the statement that binds the name. Scratch, plot and check
cells are never asked for, and `np = 5` elsewhere in the notebook is passed over.
"""

import __future__

import ast
import builtins
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from ..checks.decoys import Decoy
from ..checks.observe import Env, kind_of_variable
from .statements import Binder, Kind, Program, Statement, file_name

_UNBOUND: Any = object()


def _silent(*args: object, **kwargs: object) -> None:
    """Output is never shown, and formatting arrays for it would use up the time limit."""


_DEFAULTS = {**vars(builtins), "print": _silent, "display": _silent, "get_ipython": Decoy()}


class _Resolver(dict[str, Any]):
    def __init__(self, namespace: "Namespace", statement: Statement) -> None:
        # The interpreter looks these two up without consulting `__missing__`.
        super().__init__(__import__=builtins.__import__, __build_class__=builtins.__build_class__)
        self.namespace, self.statement = namespace, statement

    def __missing__(self, name: str) -> Any:
        value = self[name] = self.namespace.resolve(name, self.statement)
        return value


class Namespace:
    """One question's view of a notebook, so that what one answer does stays with it."""

    def __init__(
        self, program: Program, questions: Collection[str], provided: Env, forced: Env
    ) -> None:
        """`provided` fills in for names that are gone, and `forced` replaces the notebook's own."""
        self.globals: Env = {"__name__": "__main__"}
        self.reads: dict[str, str] = {}
        self._program, self._questions, self._forced = program, questions, forced
        self._defaults = {**_DEFAULTS, **provided}
        self._results: dict[Statement, Mapping[str, Any] | BaseException] = {}

    def answer(self, name: str) -> Any:
        for statement in self._program.answers(name):
            try:
                if callable(value := self._value(name, statement)):
                    return value
            except Exception:
                # A result stored under the answer's name need not be computable here.
                if statement.binds[name] != Kind.DATA:
                    raise
        raise NotImplementedError(f"{name} is not written yet")

    def resolve(self, name: str, user: Statement) -> Any:
        in_function = Kind.DEFINITION in user.binds.values()
        if name in self._questions or name in self._forced:
            self.reads[name] = "function"
            if name in self._forced:
                return self._forced[name]
            if in_function:
                return self.answer(name)
        missing = None
        for kind, statement in self._candidates(name, user, in_function):
            try:
                value = self._value(name, statement)
            except (Exception, SystemExit) as error:
                if kind in (Kind.DEFINITION, Kind.BROKEN):
                    raise
                missing = missing or (kind, error)
                continue
            if value is not _UNBOUND:
                if kind == Kind.DATA and in_function and (read := kind_of_variable(name, value)):
                    self.reads[name] = read
                return value
        for _, statement in reversed(self._program.binders("*")):
            try:
                if (value := self._value(name, statement)) is not _UNBOUND:
                    return value
            except Exception:
                continue
        if name in self._defaults:
            return self._defaults[name]
        if not missing:
            raise KeyError(name)
        # The answer may only print or plot with it, so it is not failed yet.
        kind, cause = missing
        if kind == Kind.DATA:
            self.reads[name] = "data"
        else:
            self.reads[getattr(cause, "name", None) or name] = "missing"
        return Decoy()

    def _candidates(self, name: str, user: Statement, in_function: bool) -> list[Binder]:
        """Order the statements that bind `name` by how likely `user` is to mean them."""
        above: list[Binder] = []
        below: list[Binder] = []
        for kind, statement in self._program.binders(name):
            same_cell = in_function and statement.cell is user.cell
            (above if statement.position < user.position or same_cell else below).append(
                (kind, statement)
            )
        # Code beats data, and then the nearest wins.
        above.reverse()
        above = sorted(above, key=lambda pair: max(pair[0], Kind.IMPORT))
        # A later `def` with the same parameters is a correction. Any other is a reuse of the name.
        corrections = [
            (kind, later)
            for kind, later in reversed(below)
            if in_function
            and above
            and kind == above[0][0] == Kind.DEFINITION
            and later.parameters == above[0][1].parameters
            and not any(f"def {question}(" in later.cell.source for question in self._questions)
        ]
        if name in self._defaults:
            imports = [pair for pair in below if pair[0] == Kind.IMPORT]
            return corrections + [pair for pair in above if pair[0] < Kind.BROKEN] + imports
        return corrections + sorted(
            above + below, key=lambda pair: max(pair[0], Kind.NESTED_IMPORT)
        )

    def _value(self, name: str, statement: Statement) -> Any:
        """Run `statement` if it has not run, and return what it bound to `name`."""
        if statement not in self._results:
            # Marked first, so that `x = x + 1` falls through to an earlier `x`.
            self._results[statement] = {}
            try:
                self._results[statement] = self._run(statement)
            except (Exception, SystemExit) as error:
                self._results[statement] = error
            if statement.binds.get(name) == Kind.DEFINITION:
                self._set_attributes(name, statement)
        result = self._results[statement]
        if isinstance(result, BaseException):
            raise result
        return result.get(name, _UNBOUND)

    def _set_attributes(self, name: str, definition: Statement) -> None:
        """A line such as `helper.calls = 0`, in the same cell, is part of the definition."""
        for _, statement in self._program.binders(name):
            match statement.node:
                case ast.Assign([ast.Attribute()]) if statement.cell is definition.cell:
                    with suppress(Exception):
                        self._value(name, statement)

    def _run(self, statement: Statement) -> Env:
        if isinstance(statement.node, SyntaxError):
            raise statement.node
        # Annotations are left unevaluated, so the names in them need not exist.
        flags = __future__.annotations.compiler_flag
        code = compile(ast.Module([statement.node], []), file_name(statement.cell), "exec", flags)
        resolver, bound = _Resolver(self, statement), {}  # type: ignore[var-annotated]
        outer, self.globals["__builtins__"] = self.globals.get("__builtins__"), resolver
        try:
            exec(code, self.globals, bound)
        finally:
            self.globals["__builtins__"] = outer or resolver
        # A table that was only filled in was fetched through the resolver.
        return {**{name: resolver[name] for name in statement.binds if name in resolver}, **bound}
