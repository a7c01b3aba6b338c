"""Runs a notebook's cells from the top, as Jupyter does, and notes where each answer is defined."""

import __future__

import ast
import builtins
import linecache
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from types import FrameType, ModuleType
from typing import Any

from ..checks.failure import Error, Line, Reason, describe
from ..checks.names import is_own_function, kinds_of, names_read, returns_in_loop, sizes_mentioned
from ..checks.stand_ins import Env
from ..wire import MAX_READS, Answer, Load, Step
from .moments import Witness
from .statements import DEFINITIONS, IMPORTS, Statement, read_by_functions, split, syntax_error

_LAZY_ANNOTATIONS = __future__.annotations.compiler_flag
_UNBOUND = object()


@dataclass(frozen=True)
class Definition:
    function: Any
    statement: Statement
    rivals: bool


class Run:
    def __init__(self, load: Load, env: Env, around: Callable[[Step], Any]) -> None:
        """`env` holds what the lesson gives. Each statement runs inside `around`'s context."""
        self.env, self._load, self._around = env, load, around
        self.definitions: dict[str, Definition] = {}
        # For a name whose latest statement did not run: why not.
        self._setbacks: dict[str, Error] = {}
        # Names bound by statements that ran, which salvage leaves alone.
        self._held = set(env)
        self._too_early: list[tuple[Statement, Error]] = []
        # What an answer's name has held that was no definition, such as a stub.
        self._passed_over: list[Any] = []
        self._folder = os.getcwd()
        self._labels = {f"<{cell.label}>": cell.label for cell in load.cells}
        self._cells = list(self._parse())
        self._wanted = set(load.questions)
        if load.thrifty:
            self._wanted |= read_by_functions(s for cell, _ in self._cells for s in cell)
        self._given = dict(env)
        # Jupyter allows a top-level `await`. Here such a statement does nothing, and is no error.
        self._flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        self._witnesses: dict[str, Witness] = {}

    def _parse(self) -> Iterator[tuple[list[Statement], Error | None]]:
        for cell in self._load.cells:
            file = f"<{cell.label}>"
            lines = [f"{line}\n" for line in cell.source.split("\n")]
            linecache.cache[file] = (0, None, lines, file)
            statements, error = split(cell)
            if cell.number:
                yield statements, error
            else:
                # A script has lost its cells' boundaries, so each statement stands for itself.
                yield from (([statement], None) for statement in statements)

    def run(self) -> None:
        for cells_run, (statements, error) in enumerate(self._cells[: self._load.until], 1):
            for statement in statements:
                if error:
                    self._salvage(statement, error)
                elif error := self._execute(statement):
                    self._salvage_parts(statement, error)
            for name in self.definitions.keys() - self._witnesses.keys():
                function = self.definitions[name].function
                self._witnesses[name] = Witness(function, self.env, cells_run)
        # Cells are often run out of order, so what lacked a name gets another chance at the end.
        for statement, error in self._too_early[:]:
            self._salvage(statement, error)

    def answer(self, name: str) -> Answer:
        """Say where an answer was found, what it reads, and what kept any of that from running."""
        definition = self.definitions.get(name)
        read = names_read(definition.function, self.env) if definition else set()
        blocked = [self._setbacks[n] for n in (name, *sorted(read)) if n in self._setbacks]
        if not definition:
            return Answer(setbacks=blocked)
        witness = self._witnesses.get(name)
        return Answer(
            cell=definition.statement.cell.number,
            lines=definition.statement.lines,
            rivals=definition.rivals or name in self._setbacks,
            moment=witness.cells_run if witness and witness.may_differ else None,
            settled=bool(witness and witness.settled),
            reads=dict(list(kinds_of(read, self.env).items())[:MAX_READS]),
            setbacks=blocked[:MAX_READS],
            sizes=sizes_mentioned(definition.function, self.env),
            returns_in_loop=returns_in_loop(definition.function),
        )

    def locate(self, frame: FrameType) -> str | None:
        file = frame.f_code.co_filename
        if file.startswith(self._folder):
            return os.path.relpath(file, self._folder)
        return self._labels.get(file)

    def root_cause(self, error: Error) -> Error:
        """A missing name is best explained by whatever kept it from being set."""
        return self._setbacks.get(error.missing, error) if error.family == "NameError" else error

    def _execute(self, statement: Statement) -> Error | None:
        if statement.text in self._load.lesson:
            given = {name: self._given[name] for name in statement.binds if name in self._given}
            self.env.update(given)
            return None
        # A picture that was edited, or is from an earlier lesson, and sets nothing.
        if statement.waits_for_an_answer and not statement.binds:
            return None
        if self._is_stub(statement) and statement.binds & self.definitions.keys():
            return None
        before = {name: self.env.get(name, _UNBOUND) for name in statement.binds}
        error = self._attempt(statement, self._flags)
        changed = {name for name, old in before.items() if self.env.get(name, _UNBOUND) is not old}
        bound = changed if error else statement.binds & self.env.keys()
        if self._is_stub(statement):
            self._passed_over += [self.env.get(name) for name in statement.binds]
        else:
            looped = statement.loop_variables.intersection(self._load.questions)
            self._passed_over += [self.env.get(name) for name in looped]
            self._held |= bound - set(self._load.questions)
            self._held |= self._note_definitions(statement)
        for name in bound:
            self._setbacks.pop(name, None)
        return error

    def _is_stub(self, statement: Statement) -> bool:
        return statement.is_empty_function and statement.binds <= set(self._load.questions)

    def _set_back(self, statement: Statement, names: set[str], cause: Error) -> None:
        match statement.node:
            # This stores a result, so it is no attempt at an answer.
            case ast.Assign(value=ast.Call()):
                names = names - set(self._load.questions)
        self._setbacks |= dict.fromkeys(names, cause)

    def _salvage(self, statement: Statement, cause: Error) -> None:
        """Run a statement that its cell did not reach, but not in place of one that ran."""
        if statement.text in self._load.lesson or self._is_stub(statement):
            self._execute(statement)
            return
        held = {name: self.env[name] for name in self._held if name in self.env}
        if isinstance(statement.node, DEFINITIONS + IMPORTS):
            held = {name: v for name, v in held.items() if callable(v) or type(v) is ModuleType}
        unshadowed = vars(builtins).keys() - self.env.keys()
        kept = statement.binds & {*held, *unshadowed, *self._held.intersection(self.definitions)}
        self._set_back(statement, kept, cause)
        if statement.binds <= kept:
            return
        # Annotations are left unevaluated, so the names in them need not exist.
        error = self._attempt(statement, self._flags | _LAZY_ANNOTATIONS)
        # A star import does not say in advance what it will replace.
        self.env.update(held)
        for name in unshadowed & self.env.keys():
            del self.env[name]
        self._note_definitions(statement, leave=self._held)
        for name in statement.binds - kept:
            self._setbacks.pop(name, None)
        if error:
            self._salvage_parts(statement, error)

    def _salvage_parts(self, failed: Statement, error: Error) -> None:
        self._set_back(failed, failed.binds, error)
        # Parts have no text, and are not taken apart again.
        if failed.text:
            if error.family == "NameError":
                self._too_early.append((failed, error))
            for part in failed.parts():
                self._salvage(part, error)

    def _attempt(self, statement: Statement, flags: int) -> Error | None:
        node, cell = statement.node, statement.cell
        if isinstance(node, Error):
            return node
        line = Line(cell.label, statement.lines[0])
        if stopped := next((e for at, e in self._load.stopped if at == statement.position), None):
            return replace(stopped, lines=(line,))
        if self._load.thrifty and statement.is_dispensable(self._wanted):
            limit = Error(Reason.TIMEOUT, lines=(line,), limit=self._load.thrifty)
            self._set_back(statement, statement.binds, limit)
            return None
        try:
            code = compile(ast.Module([node], []), f"<{cell.label}>", "exec", flags, True)
        except SyntaxError as error:
            return syntax_error(error, cell)
        except (RecursionError, MemoryError):
            return syntax_error(SyntaxError("too deeply nested"), cell, line.number - 1)
        # After `from __future__ import annotations`, as in IPython, it holds for later cells.
        self._flags |= code.co_flags & ~flags & _LAZY_ANNOTATIONS
        for witness in self._witnesses.values():
            witness.note(statement)
        with self._around(Step(statement.position, statement.imports)):
            try:
                exec(code, self.env)
            except MemoryError:
                raise
            except BaseException as error:
                return self.root_cause(describe(error, self.locate))
        return None

    def _note_definitions(self, statement: Statement, leave: Collection[str] = ()) -> set[str]:
        """Go by what each answer's name now holds, however the statement put it there."""
        defined = set()
        for name in self._load.questions:
            value, earlier = self.env.get(name), self.definitions.get(name)
            known = [*self._passed_over, earlier and earlier.function]
            if name in leave or any(value is function for function in known):
                continue
            # Looking at a student's object can run their code.
            with suppress(Exception):
                if is_own_function(value):
                    self.definitions[name] = Definition(value, statement, rivals=bool(earlier))
                    self._witnesses.pop(name, None)
                    defined.add(name)
        return defined
