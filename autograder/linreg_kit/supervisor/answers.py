"""Presents a notebook's answers, at one moment of its run, as proxies for the tests to call."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile
from typing import Any

from msgspec import Raw, structs

from ..checks.cells import defined_in, is_timed
from ..checks.errors import STOPS
from ..checks.failure import Error, Line, Reason
from ..checks.observe import Outcome, Remote
from ..checks.spec import Example
from ..checks.stand_ins import Decoy, Env, Function
from ..checks.values import with_lists
from ..course.folder import Course
from ..wire import Answer, Calls, encode
from .replies import Censor
from .session import Session, share_of
from .watchdog import Allowance, Stopped, Worker

LARGE_CALL_BYTES = 32_000
# Of `limits.cpu_seconds`, for one public example. They are tiny, so more can only be a hang.
EXAMPLE_SHARE = 0.15
# An answer's name, and whether it has been given right helpers.
_Key = tuple[str, bool]


class Answers:
    def __init__(
        self, session: Session, course: Course, censor: Censor, until: int | None = None
    ) -> None:
        self._session, self._course, self._censor, self._until = session, course, censor, until
        self._worker: Worker | None = None
        # The answers whose right versions the worker has been given.
        self._holds: set[str] = set()
        self._allowances: dict[_Key, Allowance] = defaultdict(lambda: Allowance.of(session.limits))
        self._out_of_memory: Counter[_Key] = Counter()
        # Why it gives no result, without asking again.
        self._stopped: dict[_Key, Error] = {}
        # Answers that ran out of time or memory on a call that they are not charged for.
        self._strained: set[str] = set()
        # Each answer's errors in full, which only staff may see.
        self.errors: dict[str, list[Error]] = defaultdict(list)
        self._worker, found = session.start(until)
        names = course.settings.questions
        self.found = {name: censor.answer(found.get(name, Answer())) for name in names}
        self.env: Env = {name: Proxy(self, name) for name in names}
        for name, answer in self.found.items():
            self.errors[name] += answer.setbacks
            if answer.cell is None:
                self.withhold(name, next(iter(answer.setbacks), self._why_absent(name)))

    def _why_absent(self, name: str) -> Error:
        for cell in self._censor.cells:
            if is_timed(cell.source) and name in defined_in(cell.source):
                return Error(Reason.TIMED, lines=(Line(cell.label, 1),))
        return Error(Reason.NOT_WRITTEN)

    def withhold(self, name: str, why: Error) -> None:
        self._stopped[name, False] = self._stopped[name, True] = why

    def close(self) -> None:
        """End the worker. Another is started if it is needed."""
        if self._worker:
            self._worker.close()
        self._worker, self._holds = None, set()

    def observe(
        self, name: str, calls: Sequence[Example], helpers: Mapping[str, Function], tiny: bool
    ) -> Iterator[Outcome]:
        key, done = (name, bool(helpers)), 0
        while done < len(calls) and key not in self._stopped:
            # Small calls share one request. A large one waits until those before it are judged.
            batch = [calls[done], *takewhile(_is_small, calls[done + 1 :])]
            if batch[0].aimed_at:
                outcomes = [self._ask_freely(batch[0], self._request(name, batch[:1], helpers))]
            else:
                outcomes = list(self._ask(name, batch, helpers, tiny))
            done += len(outcomes)
            yield from outcomes
        for _ in calls[done:]:
            yield Outcome(error=self._stopped[key], reads=self.found[name].reads)

    def follow(self, name: str, call: Example, skipped: list[str]) -> Outcome:
        if self._censor.is_sealed or (name, False) in self._stopped:
            return Outcome()
        request = structs.replace(self._request(name, [call], {}), skipped=skipped)
        return self._ask_freely(call, request)

    def _ask_freely(self, call: Example, request: Calls) -> Outcome:
        """Make one short call that uses none of the answer's own time, nor ends its chances."""
        if request.name not in self._strained:
            worker, limits = self._worker_for(request), self._session.limits
            worker.tell(request)
            with suppress(Stopped):
                reply = worker.hear(Outcome, Allowance.of(limits), share_of(limits, EXAMPLE_SHARE))
                if not (reply.error and reply.error.out_of_memory):
                    return self._censor.outcome(reply, call, self.found[request.name])
            self.close()
            self._strained.add(request.name)
        return Outcome(error=Error(Reason.TIMEOUT))

    def _ask(
        self, name: str, batch: list[Example], helpers: Mapping[str, Function], tiny: bool
    ) -> Iterator[Outcome]:
        key, request = (name, bool(helpers)), self._request(name, batch, helpers)
        worker = self._worker_for(request)
        worker.tell(request)
        within = share_of(self._session.limits, EXAMPLE_SHARE) if tiny else math.inf
        for call in batch:
            try:
                outcome = worker.hear(Outcome, self._allowances[key], within)
            except Stopped as stop:
                self.close()
                self._stopped[key] = stop.error
                # No other answer ran, so putting the others right cannot help.
                if tiny and self.found[name].reads.keys() & self.found.keys() <= {*request.refused}:
                    self._stopped[name, True] = stop.error
                self.errors[name].append(stop.error)
                return
            if error := outcome.error and self._censor.error(outcome.error):
                self.errors[name].append(error)
            yield self._censor.outcome(outcome, call, self.found[name])
            if error and error.out_of_memory:
                # It may still hold the memory. One failure can be a large input; two are a runaway.
                self.close()
                self._out_of_memory[key] += 1
                if self._out_of_memory[key] == 2:
                    self._stopped[key] = self._censor.sealed(error)
                return

    def _request(self, name: str, batch: list[Example], helpers: Mapping[str, Function]) -> Calls:
        decoys = [other for other, helper in helpers.items() if isinstance(helper, Decoy)]
        right = [other for other in helpers if other not in decoys]
        refused = [
            other
            for (other, helped), error in self._stopped.items()
            if other != name and not helped and (error.reason in STOPS or error.out_of_memory)
        ]
        supplied = self._course.reference.with_needs(tuple(right))
        return Calls(name, list(map(_encoded, batch)), supplied, right, decoys, refused)

    def _worker_for(self, request: Calls) -> Worker:
        # An answer must never run beside the right version of itself.
        if request.name in self._holds:
            self.close()
        if not self._worker:
            self._worker, _ = self._session.start(self._until)
        self._holds |= {name for name in self.found if f"def {name}(" in request.supplied}
        return self._worker


class Proxy(Remote):
    def __init__(self, answers: Answers, name: str) -> None:
        self._answers, self._name = answers, name
        self.sizes = answers.found[name].sizes

    def follow(self, call: Example, skipped: list[str]) -> Outcome:
        return self._answers.follow(self._name, call, skipped)

    def observe(
        self, calls: Sequence[Example], helpers: Mapping[str, Function], tiny: bool
    ) -> Iterator[Outcome]:
        return self._answers.observe(self._name, calls, helpers, tiny)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Serve an ordinary Otter case, which calls the answer and asserts for itself."""
        (outcome,) = self.observe([Example("", args, kwargs, None)], {}, False)
        if error := outcome.error:
            cause = error.exception or error.reason.value
            raise AssertionError(f"`{self._name}` gave no result: {cause}.")
        if outcome.banned:
            raise AssertionError(f"`{self._name}` takes its result from a banned library.")
        return with_lists(outcome.value)


def _is_small(call: Example) -> bool:
    return not call.aimed_at and len(_encoded(call)) < LARGE_CALL_BYTES


@lru_cache(maxsize=1024)
def _encoded(call: Example) -> Raw:
    """Every student gets the same arguments, so they are packed once."""
    return Raw(encode((call.args, call.kwargs)))
