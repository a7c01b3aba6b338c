"""Presents a notebook's answers to the tests as proxies for functions that run in workers."""

import builtins
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..checks.observe import Env, Error, Outcome, Remote, plain, printable
from ..course import Course
from ..errors import Unreadable
from .client import Allowance, Nursery, Stopped, Worker
from .wire import Cell, Written

_PLACE = re.compile(r"(cell \d{1,4}, )?line \d{1,4}")
# A worker is named by the question it retries and the right helpers it has; the main one has none.
_Role = tuple[str, tuple[str, ...]]
_MAIN: _Role = ("", ())


class Answers:
    def __init__(
        self, nursery: Nursery, course: Course, cells: Sequence[Cell], parsing: Allowance
    ) -> None:
        """`parsing` is the time that the whole submission may spend on having its code parsed."""
        self._nursery, self._course, self._cells, self._parsing = nursery, course, cells, parsing
        self._workers: dict[_Role, Worker] = {}
        self._allowances: dict[tuple[str, bool], Allowance] = {}
        self._out_of_memory: Counter[tuple[str, bool]] = Counter()
        # By question and whether it had helpers: why it gives no result, without asking again.
        self.stopped: dict[tuple[str, bool], Error] = {}
        self.written = self._start(_MAIN)

    def close(self) -> None:
        while self._workers:
            self._workers.popitem()[1].close()

    def env(self, absent: Mapping[str, Error]) -> Env:
        """Return what the tests see. `absent` gives reasons for answers that were not found."""
        for name in self._course.settings.questions.keys() - self.written.keys():
            self.stopped[name, False] = absent.get(name, Error("NotWritten"))
        return {name: Proxy(self, name) for name in self._course.settings.questions}

    def observe(
        self, name: str, args: Sequence[Any], kwargs: Mapping[str, Any], helpers: Sequence[str]
    ) -> Outcome:
        key, role = (name, bool(helpers)), (name, tuple(helpers)) if helpers else _MAIN
        if key in self.stopped:
            return Outcome(error=self.stopped[key])
        if role not in self._workers:
            self._start(role)
        allowance = self._allowances.setdefault(key, Allowance.of(self._course.settings.limits))
        try:
            worker = self._workers[role]
            outcome = worker.ask("call", Outcome, allowance, name=name, args=args, kwargs=kwargs)
        except Stopped as stop:
            del self._workers[role]
            self.stopped[key] = stop.error
            return Outcome(error=stop.error)
        outcome = _believable(outcome, len(args), self._cells if helpers else None)
        if outcome.error and outcome.error.kind == "MemoryError":
            # It may still hold the memory. One failure can be a large input; two are a runaway.
            self._workers.pop(role).close()
            self._out_of_memory[key] += 1
            if self._out_of_memory[key] == 2:
                self.stopped[key] = outcome.error
        return outcome

    def _start(self, role: _Role) -> dict[str, Written]:
        for other in [other for other in self._workers if _MAIN not in (other, role)]:
            self._workers.pop(other).close()
        name, helpers = role
        reference = self._course.reference
        worker = self._workers[role] = self._nursery.worker()
        try:
            return worker.ask(
                "load",
                dict[str, Written],
                self._parsing,
                cells=self._cells,
                questions=list(self._course.settings.questions),
                supplied=reference.with_needs((*reference.provided, *helpers), skip=(name,)),
                provided=reference.provided,
                helpers=helpers,
                stopped=[
                    other
                    for (other, helped), error in self.stopped.items()
                    if not helped and error.kind not in ("NotWritten", "Markdown")
                ],
            )
        except Stopped:
            self.close()
            raise Unreadable("its code is too large or too tangled to parse") from None


class Proxy(Remote):
    def __init__(self, answers: Answers, name: str) -> None:
        self._answers, self._name = answers, name

    def observe(
        self, args: Sequence[Any], kwargs: Mapping[str, Any], helpers: Sequence[str] = ()
    ) -> Outcome:
        return self._answers.observe(self._name, args, kwargs, helpers)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Serve an ordinary Otter case, which calls the answer and asserts for itself."""
        outcome = self.observe(args, kwargs)
        if error := outcome.error:
            raise AssertionError(f"`{self._name}` gave no result: {error.kind} {error.message}")
        return outcome.value


def _believable(outcome: Outcome, arguments: int, cells: Sequence[Cell] | None) -> Outcome:
    """Bring a reply, which the student's code may have forged, within what `observe` can produce.

    With `cells`, the worker held reference code, so only words from the notebook itself get out.
    """
    secret = cells is not None
    value = plain(outcome.value, (lambda _: "something else") if secret else printable)
    error = outcome.error and Error(*map(printable, vars(outcome.error).values()))
    if error and secret:
        kind = error.kind if hasattr(builtins, error.kind) else "an exception"
        error = Error(kind, place=error.place if _PLACE.fullmatch(error.place) else "")
    reads = {
        name: kind
        for name, kind in list(outcome.reads.items())[:50]
        if re.fullmatch(r"[\w.]{1,60}", name)
        and (cells is None or any(name in cell.source for cell in cells))
    }
    changed = sorted(set(outcome.changed) & set(range(arguments)))
    return replace(outcome, value=value, error=error, reads=reads, changed=changed)
