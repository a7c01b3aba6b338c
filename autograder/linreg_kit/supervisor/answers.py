"""Presents a notebook's answers to the tests as proxies for functions that run in workers."""

import builtins
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice, takewhile
from typing import Annotated, Any

from msgspec import Meta, Raw

from ..checks.decoys import Decoy
from ..checks.errors import STOPS
from ..checks.observe import Env, Error, Function, Outcome, Remote, plain, printable
from ..checks.spec import Example
from ..course.folder import Course
from ..errors import Unreadable
from ..wire import MAX_READS, Cell, Written, encode
from .client import Allowance, Nursery, Stopped, Worker

LARGE_CALL_BYTES = 32_000
_Replies: Any = Annotated[list[Outcome], Meta(min_length=1)]
_NAME = re.compile(r"[\w.]{1,60}")
_PLACE = re.compile(r"(cell \d{1,4}, )?line \d{1,4}")
# A worker is known by the functions that it has right, and those that are decoys in it.
_Role = tuple[tuple[str, ...], tuple[str, ...]]
_MAIN: _Role = ((), ())


class Answers:
    def __init__(
        self, nursery: Nursery, course: Course, cells: Sequence[Cell], parsing: Allowance
    ) -> None:
        """`parsing` is the time for finding the answers in all of a submission's notebooks."""
        self._nursery, self._course, self._cells = nursery, course, cells
        self._workers: dict[_Role, Worker] = {}
        self._allowances: dict[tuple[str, bool], Allowance] = {}
        self._out_of_memory: Counter[tuple[str, bool]] = Counter()
        # By question and whether it had helpers: why it gives no result, without asking again.
        self.stopped: dict[tuple[str, bool], Error] = {}
        try:
            self.written = self._start(_MAIN, parsing)
        except Stopped:
            raise Unreadable("its code is too large or too tangled to parse") from None

    def close(self) -> None:
        while self._workers:
            self._workers.popitem()[1].close()

    def breaches(self) -> dict[str, Error]:
        """Return the answers that a limit or a crash has stopped so far."""
        return {name: error for (name, _), error in self.stopped.items() if error.kind in STOPS}

    def env(self, absent: Mapping[str, Error]) -> Env:
        """Return what the tests see. `absent` gives reasons for answers that were not found."""
        for name in self._course.settings.questions.keys() - (self.written.keys() - absent.keys()):
            self.stopped[name, False] = absent.get(name, Error("NotWritten"))
        return {name: Proxy(self, name) for name in self._course.settings.questions}

    def observe(
        self, name: str, calls: Sequence[Example], helpers: Mapping[str, Function]
    ) -> Iterator[Outcome]:
        key, done = (name, bool(helpers)), 0
        while done < len(calls) and key not in self.stopped:
            # Small calls share one round trip. A large one waits until those before it are judged.
            batch = [
                calls[done],
                *takewhile(lambda call: len(_encoded(call)) < LARGE_CALL_BYTES, calls[done + 1 :]),
            ]
            outcomes = self._ask(name, batch, helpers)
            done += len(outcomes)
            yield from outcomes
        yield from (Outcome(error=self.stopped[key]) for _ in calls[done:])

    def _ask(
        self, name: str, batch: list[Example], helpers: Mapping[str, Function]
    ) -> list[Outcome]:
        decoys = tuple(other for other, helper in helpers.items() if isinstance(helper, Decoy))
        key, role = (name, bool(helpers)), (tuple(h for h in helpers if h not in decoys), decoys)
        allowance = self._allowances.setdefault(key, Allowance.of(self._course.settings.limits))
        try:
            if role not in self._workers:
                self._start(role, allowance)
            replies = self._workers[role].ask(
                "call", _Replies, allowance, name=name, calls=list(map(_encoded, batch))
            )
        except Stopped as stop:
            del self._workers[role]
            self.stopped[key] = stop.error
            return []
        secret_from = self._cells if helpers else None
        outcomes = [_believable(o, len(call.args), secret_from) for o, call in zip(replies, batch)]
        if (error := outcomes[-1].error) and error.kind == "MemoryError":
            # It may still hold the memory. One failure can be a large input; two are a runaway.
            self._workers.pop(role).close()
            self._out_of_memory[key] += 1
            if self._out_of_memory[key] == 2:
                self.stopped[key] = error
        return outcomes

    def _start(self, role: _Role, allowance: Allowance) -> dict[str, Written]:
        for other in [other for other in self._workers if _MAIN not in (other, role)]:
            self._workers.pop(other).close()
        reference, (helpers, decoys) = self._course.reference, role
        worker = self._workers[role] = self._nursery.worker()
        return worker.ask(
            "load",
            dict[str, Written],
            allowance,
            cells=self._cells,
            questions=list(self._course.settings.questions),
            supplied=reference.with_needs((*reference.provided, *helpers)),
            provided=reference.provided,
            helpers=helpers,
            decoys=decoys,
            stopped=[
                other
                for (other, helped), error in self.stopped.items()
                if not helped and error.kind not in ("NotWritten", "Markdown")
            ],
        )


class Proxy(Remote):
    def __init__(self, answers: Answers, name: str) -> None:
        self._answers, self._name = answers, name

    def observe(
        self, calls: Sequence[Example], helpers: Mapping[str, Function]
    ) -> Iterator[Outcome]:
        return self._answers.observe(self._name, calls, helpers)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Serve an ordinary Otter case, which calls the answer and asserts for itself."""
        (outcome,) = self.observe([Example("", args, kwargs, None)], {})
        if error := outcome.error:
            raise AssertionError(f"`{self._name}` gave no result: {error.kind} {error.message}")
        return outcome.value


@lru_cache(maxsize=1024)
def _encoded(call: Example) -> Raw:
    """Every student gets the same arguments, so they are packed once."""
    return Raw(encode((call.args, call.kwargs)))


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
        for name, kind in islice(outcome.reads.items(), MAX_READS)
        if _NAME.fullmatch(name) and (cells is None or any(name in cell.source for cell in cells))
    }
    changed = outcome.changed and [i for i in range(arguments) if i in outcome.changed]
    return Outcome(value, error, changed, reads, outcome.banned)
