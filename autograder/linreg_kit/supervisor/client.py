"""The grader's handle on workers: starts them, asks them things and enforces their limits."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, cast

import psutil

from .. import wire
from ..checks.observe import Error
from ..course.folder import PACKAGE, Course
from ..errors import KitError
from ..wire import MB, Limits
from . import libraries
from .threads import ONE_THREAD

T = TypeVar("T")
CAN_FORK = hasattr(os, "fork")
TICK_SECONDS = 0.05
# A longer gap between ticks means that the machine was suspended, which is nobody's fault.
LONGEST_TICK_SECONDS = 2
MAX_SCRATCH_ENTRIES = 1000
# What Python and NumPy need in order to start. A worker clears even these.
_KEPT_VARIABLES = ("OPENBLAS_", "LD_LIBRARY_PATH", "DYLD_", "SYSTEMROOT", "PYTHONPYCACHEPREFIX")
# Page faults are much of a worker's cost, so glibc is asked for huge pages and to keep them.
_FEWER_FAULTS = {
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
    "MALLOC_MMAP_THRESHOLD_": str(8 * MB),
    "MALLOC_TRIM_THRESHOLD_": str(32 * MB),
}
_START = """\
import sys
sys.path[:] = {path!r} + [{kit!r}]
from linreg_kit.worker.nursery import main
sys.path.pop()
main({control!r})
"""


class Stopped(Exception):
    """The worker is gone, for a reason that is the student's."""

    def __init__(self, error: Error) -> None:
        self.error = error


@dataclass
class Allowance:
    """Time left for one answer, over all of its calls."""

    cpu_seconds: float
    wall_seconds: float

    @classmethod
    def of(cls, limits: Limits) -> "Allowance":
        return cls(limits.cpu_seconds, limits.wall_seconds)


@dataclass(frozen=True)
class Nursery:
    """Hands out workers. Grading processes share one, and it ends when the last lets go."""

    policy: wire.Policy
    control: socket.socket | None

    def worker(self) -> "Worker":
        if self.control is None:
            process = _start(self.policy, None)
            return Worker(
                cast(BinaryIO, process.stdout), cast(BinaryIO, process.stdin), self.policy
            )
        ours, theirs = socket.socketpair()
        with ours, theirs:
            socket.send_fds(self.control, [b"w"], [theirs.fileno()])
            theirs.close()
            streams = os.fdopen(os.dup(ours.fileno()), "rb"), os.fdopen(ours.detach(), "wb")
        return Worker(*streams, self.policy)


def _start(policy: wire.Policy, control: int | None) -> "subprocess.Popen[bytes]":
    script = _START.format(path=libraries.import_path(), kit=str(PACKAGE.parent), control=control)
    kept = {name: value for name, value in os.environ.items() if name.startswith(_KEPT_VARIABLES)}
    process = subprocess.Popen(
        [sys.executable, "-s", "-X", "utf8", "-c", script],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=policy.scratch_root,
        env={**kept, **ONE_THREAD, **_FEWER_FAULTS, "PYTHONHASHSEED": "0"},
        pass_fds=() if control is None else [control],
        # Out of reach of Ctrl-C and of a kill of the grader's group, so that it can clean up.
        start_new_session=True,
    )
    wire.send(cast(BinaryIO, process.stdin), policy)
    return process


@contextmanager
def open_nursery(
    course: Course, confinement: wire.Confinement, secrets: Iterable[Path]
) -> Iterator[Nursery]:
    banned = course.settings.banned_libraries
    readable = libraries.readable([course.root, PACKAGE, *secrets], banned)
    scratch_root = os.path.realpath(tempfile.mkdtemp(prefix="linreg-kit-"))
    # A worker that has become another user must be able to pass through to its own folder.
    os.chmod(scratch_root, 0o711)
    policy = wire.Policy(confinement, course.settings.limits, readable, scratch_root, banned)
    try:
        if not CAN_FORK:
            yield Nursery(policy, None)
            return
        ours, theirs = socket.socketpair()
        with theirs:
            process = _start(policy, theirs.fileno())
        with process, ours:
            try:
                yield Nursery(policy, ours)
            finally:
                with suppress(OSError):
                    ours.shutdown(socket.SHUT_RDWR)
    finally:
        _remove(scratch_root)


def _remove(folder: str) -> None:
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)


class Worker:
    def __init__(self, reader: BinaryIO, writer: BinaryIO, policy: wire.Policy) -> None:
        self._reader, self._writer, self._limits = reader, writer, policy.limits
        try:
            self.hello = wire.receive(reader, wire.Hello)
        except wire.BadMessage:
            raise KitError("A worker could not be started.") from None
        if self.hello.problem:
            raise KitError(f"A worker could not be prepared: {self.hello.problem}")
        self._process = psutil.Process(self.hello.pid)
        self._allowance: Allowance | None = None
        self._verdict: Error | None = None
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def ask(self, request: str, reply: type[T], allowance: Allowance, **arguments: Any) -> T:
        self._allowance = allowance
        try:
            wire.send(self._writer, (request, arguments))
            return wire.receive(self._reader, reply)
        except wire.BadMessage:
            self.close()
            raise Stopped(self._verdict or Error("Crash", "ended the process it ran in")) from None
        finally:
            self._allowance = None

    def close(self) -> None:
        self._closed.set()
        self._kill()
        for stream in (self._reader, self._writer):
            with suppress(OSError):
                stream.close()
        _remove(self.hello.scratch)

    def _children(self) -> list[psutil.Process]:
        # Finding children means reading every process, and under seccomp there can be none.
        return [] if "seccomp" in self.hello.guards else self._process.children(recursive=True)

    def _kill(self) -> None:
        with suppress(psutil.Error):
            for process in (*self._children(), self._process):
                with suppress(psutil.Error):
                    process.kill()

    def _watch(self) -> None:
        """Limits are enforced from here, where the student's code cannot switch them off."""
        cpu_before, clock_before = 0.0, time.monotonic()
        while not self._closed.wait(TICK_SECONDS):
            try:
                with self._process.oneshot():
                    cpu, clock = sum(self._process.cpu_times()[:2]), time.monotonic()
                    # Waiting for a busy CPU or disk is free. Choosing to wait counts as CPU time.
                    idle = self._process.status() not in ("running", "disk-sleep")
                    tasks = self._process.num_threads() + len(self._children())
                    memory = self._process.memory_info().rss
            except psutil.Error:
                return
            if allowance := self._allowance:
                allowance.cpu_seconds -= max(cpu - cpu_before, TICK_SECONDS * idle)
                allowance.wall_seconds -= min(clock - clock_before, LONGEST_TICK_SECONDS)
            cpu_before, clock_before = cpu, clock
            self._verdict = _breach(self._limits, allowance, tasks, memory, self.hello.scratch)
            if self._verdict:
                self._kill()
                return


def _breach(
    limits: Limits, allowance: Allowance | None, tasks: int, memory: int, scratch: str
) -> Error | None:
    if allowance and allowance.cpu_seconds <= 0:
        return Error("Timeout", f"was stopped at the time limit of {limits.cpu_seconds:g} seconds")
    if allowance and allowance.wall_seconds <= 0:
        return Error(
            "Backstop", f"was stopped at the time limit of {limits.wall_seconds:g} seconds"
        )
    # Linux refuses the allocation itself. This is for the rest, with room for Python and NumPy.
    if memory > (limits.memory_mb + 150) * MB:
        return Error("Memory", f"was stopped at the memory limit of {limits.memory_mb} MB")
    if tasks > limits.processes:
        return Error(
            "Limit", f"was stopped at the limit of {limits.processes} threads or processes"
        )
    if _outgrown(scratch, limits.scratch_mb * MB):
        return Error(
            "Limit", f"was stopped at the limit of {limits.scratch_mb} MB of scratch files"
        )
    return None


def _outgrown(scratch: str, room: int) -> bool:
    folders, entries = [scratch], 0
    while folders and room >= 0 and entries <= MAX_SCRATCH_ENTRIES:
        try:
            for entry in os.scandir(folders.pop()):
                entries += 1
                room -= entry.stat(follow_symlinks=False).st_size
                folders += [entry.path] * entry.is_dir(follow_symlinks=False)
        except FileNotFoundError:
            continue
        except OSError:
            # A folder made unlistable, or nested past the longest path, could hide any amount.
            return True
    return room < 0 or entries > MAX_SCRATCH_ENTRIES
