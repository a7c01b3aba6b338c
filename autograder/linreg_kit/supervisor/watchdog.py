"""The grader's handle on one worker: talks to it, and enforces its limits from outside."""

import math
import shutil
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO, TypeVar

import psutil

from .. import wire
from ..checks.failure import Error, Reason
from ..errors import KitError
from ..wire import MB, Limits
from ..worker.scratch import outgrown

T = TypeVar("T")
TICK_SECONDS = 0.05
# A longer gap between ticks means that the machine was suspended, which is nobody's fault.
LONGEST_TICK_SECONDS = 2
# Library code that a worker shares with its parent counts as resident only once it is used.
SHARED_CODE_MB = 100


class Stopped(Exception):
    """The worker is gone."""

    def __init__(self, error: Error) -> None:
        self.error = error


@dataclass
class Allowance:
    """Time for one job, over all of its workers."""

    cpu_seconds: float
    wall_seconds: float
    cpu_used: float = 0
    wall_used: float = 0

    @classmethod
    def of(cls, limits: Limits) -> "Allowance":
        return cls(limits.cpu_seconds, limits.wall_seconds)

    @property
    def breach(self) -> Error | None:
        if self.cpu_used >= self.cpu_seconds:
            return Error(Reason.TIMEOUT, limit=self.cpu_seconds)
        if self.wall_used >= self.wall_seconds:
            return Error(Reason.WALL_CLOCK, limit=self.wall_seconds)
        return None


class Worker:
    def __init__(self, reader: BinaryIO, writer: BinaryIO, limits: Limits) -> None:
        self._reader, self._writer, self._limits = reader, writer, limits
        self.hello = wire.receive(reader, wire.Hello)
        if self.hello.problem:
            raise KitError(f"A worker could not be prepared: {self.hello.problem}")
        try:
            self._process = psutil.Process(self.hello.pid)
            self._memory_at_start = self._process.memory_info().rss
        except psutil.Error:
            raise wire.BadMessage("gone") from None
        # What the wait for the next message is charged to: the whole job, and that message alone.
        self._waiting: tuple[Allowance, Allowance] | None = None
        self._verdict: Error | None = None
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def tell(self, request: object) -> None:
        # A worker that is not reading is one more way of being slow.
        self._waiting = Allowance.of(self._limits), Allowance.of(self._limits)
        # One that has gone is reported by the next `hear`.
        with suppress(wire.BadMessage):
            wire.send(self._writer, request)
        self._waiting = None

    def hear(self, kind: type[T], allowance: Allowance, within: float = math.inf) -> T:
        """Wait for one message, on which the worker may spend `within` seconds of CPU time."""
        self._waiting = allowance, Allowance(within, math.inf)
        try:
            return wire.receive(self._reader, kind)
        except wire.BadMessage:
            self.close()
            raise Stopped(self._verdict or Error(Reason.CRASH)) from None
        finally:
            self._waiting = None

    def close(self) -> None:
        self._closed.set()
        self._kill()
        for stream in (self._reader, self._writer):
            with suppress(OSError):
                stream.close()
        remove(self.hello.scratch)

    def _children(self) -> list[psutil.Process]:
        # Finding children means reading every process, and under seccomp there can be none.
        return [] if "seccomp" in self.hello.guards else self._process.children(recursive=True)

    def _kill(self) -> None:
        with suppress(psutil.Error):
            for process in (*self._children(), self._process):
                with suppress(psutil.Error):
                    process.kill()

    def _watch(self) -> None:
        cpu_before, clock_before = math.inf, time.monotonic()
        while not self._closed.wait(TICK_SECONDS):
            try:
                with self._process.oneshot():
                    cpu, clock = sum(self._process.cpu_times()[:2]), time.monotonic()
                    # Waiting for a busy CPU or disk is free. Choosing to wait counts as CPU time.
                    idle = self._process.status() not in ("running", "disk-sleep")
                    tasks = self._process.num_threads() + len(self._children())
                    memory = self._process.memory_info().rss - self._memory_at_start
            except psutil.Error:
                return
            for allowance in (waiting := self._waiting or ()):
                allowance.cpu_used += max(cpu - cpu_before, TICK_SECONDS if idle else 0)
                allowance.wall_used += min(clock - clock_before, LONGEST_TICK_SECONDS)
            cpu_before, clock_before = cpu, clock
            out_of_time = next(filter(None, (allowance.breach for allowance in waiting)), None)
            if verdict := out_of_time or self._breach(tasks, memory):
                self._verdict = verdict
                self._kill()
                return

    def _breach(self, tasks: int, memory: int) -> Error | None:
        limits = self._limits
        # Linux refuses the allocation itself. This is for the other systems.
        if memory > (limits.memory_mb + SHARED_CODE_MB) * MB:
            return Error(Reason.MEMORY, limit=limits.memory_mb)
        if tasks > limits.processes:
            return Error(Reason.THREADS, limit=limits.processes)
        if outgrown(self.hello.scratch, limits.scratch_mb * MB):
            return Error(Reason.SCRATCH, limit=limits.scratch_mb)
        return None


def remove(folder: str) -> None:
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
