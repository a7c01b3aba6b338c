"""Gets a notebook run in a worker, whatever its cells do to the workers before."""

from typing import Any

from msgspec import structs

from ..checks.failure import Error, Reason
from ..errors import KitError, Unreadable
from ..wire import Answer, Limits, Load, Loaded, Step
from .client import Nursery
from .givens import WarmUp
from .watchdog import TICK_SECONDS, Allowance, Stopped, Worker

# As shares of `limits.cpu_seconds`, whose default is 10: one statement, a whole notebook, and the
# rest that is spent on its definitions alone.
STATEMENT_SHARE, NOTEBOOK_SHARE, DEFINITIONS_SHARE = 0.1, 0.5, 2
_PROGRESS: Any = Step | Loaded


def share_of(limits: Limits, share: float) -> float:
    """A low limit on answers does not shorten these, because ordinary work would then not fit."""
    return share * max(limits.cpu_seconds, Limits().cpu_seconds)


class Session:
    """One notebook's run. A statement that ends a worker is left out when the next one starts."""

    def __init__(self, nursery: Nursery, load: Load, warm_up: WarmUp) -> None:
        self.limits = nursery.policy.limits
        self._nursery, self._load, self._warm_up = nursery, load, warm_up
        self._time = Allowance(share_of(self.limits, NOTEBOOK_SHARE), self.limits.wall_seconds)
        self._died_unprovoked = False

    def start(self, until: int | None) -> tuple[Worker, dict[str, Answer]]:
        """Return a worker that has run the first `until` cells, or all, and what it found."""
        while True:
            worker = self._nursery.worker(self._warm_up)
            worker.tell(structs.replace(self._load, until=until))
            step: Step | None = None
            try:
                while isinstance(message := self._hear(worker, step), Step):
                    step = message
            except Stopped as stop:
                self._learn(step, stop.error)
                continue
            # Once a student's statement has run, a worker can claim anything.
            if message.problem and not step:
                worker.close()
                raise KitError(f"The lesson's own code failed in a worker: {message.problem}")
            return worker, message.answers

    def _hear(self, worker: Worker, step: Step | None) -> Any:
        # A library can take seconds to import, and a huge notebook to parse.
        share = STATEMENT_SHARE if step and not step.imports else 1
        return worker.hear(_PROGRESS, self._time, share_of(self.limits, share))

    def _learn(self, step: Step | None, error: Error) -> None:
        # A crash takes no time, but an endless series of them must still end.
        self._time.cpu_used += TICK_SECONDS
        if out_of_time := self._time.breach:
            self._economise(out_of_time)
        elif step:
            stopped = [*self._load.stopped, (step.position, error)]
            self._load = structs.replace(self._load, stopped=stopped)
        elif error.reason != Reason.CRASH:
            raise Unreadable("its code is too large or too tangled to parse")
        elif self._died_unprovoked:
            raise KitError("Two workers died before any of the student's code had run.")
        else:
            self._died_unprovoked = True

    def _economise(self, breach: Error) -> None:
        if self._load.thrifty:
            raise Unreadable(
                f"its definitions alone ran past the limit of {breach.limit:g} seconds"
            )
        self._load = structs.replace(self._load, thrifty=breach.limit)
        self._time = Allowance(share_of(self.limits, DEFINITIONS_SHARE), self.limits.wall_seconds)
