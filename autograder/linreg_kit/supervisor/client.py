"""Starts the nursery, and gets workers from it."""

import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import wait
from pathlib import Path
from typing import BinaryIO, cast

from .. import wire
from ..course.folder import PACKAGE, Course
from ..course.trees import write_tree
from ..errors import KitError
from ..wire import MB
from . import libraries
from .givens import NO_WARM_UP, WarmUp, Weight
from .threads import ONE_THREAD
from .watchdog import Worker, remove

CAN_FORK = hasattr(os, "fork")
# What Python and NumPy need in order to start. A worker sees no others.
_KEPT_VARIABLES = (
    *("OPENBLAS_", "LD_LIBRARY_PATH", "DYLD_", "SYSTEMROOT", "PYTHONPYCACHEPREFIX"),
    # On Windows, Matplotlib finds its list of fonts by these, or makes it again in every worker.
    *("USERPROFILE", "LOCALAPPDATA"),
)
# Page faults are much of a worker's cost, so glibc is asked for huge pages and to keep them.
_FEWER_FAULTS = {
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
    "MALLOC_MMAP_THRESHOLD_": str(8 * MB),
    "MALLOC_TRIM_THRESHOLD_": str(32 * MB),
}
# This copy of the kit comes first, since another may be installed among the libraries.
_START = """\
import sys
sys.path[:] = [{kit!r}] + {path!r}
import linreg_kit
del sys.path[0]
from linreg_kit.worker.nursery import main
main({controls!r})
"""


@dataclass(frozen=True)
class Nursery:
    """Hands out workers. Grading processes share one, and it ends when the last lets go."""

    policy: wire.Policy
    # One for each `Weight` of warm parent. Empty where the system cannot fork.
    controls: list[socket.socket]

    def worker(self, warm_up: WarmUp = NO_WARM_UP) -> Worker:
        try:
            return self._worker(warm_up)
        except wire.BadMessage:
            # No student's code has run, so this is the machine's doing, and may not recur.
            with suppress(wire.BadMessage):
                return self._worker(warm_up)
            raise KitError("A worker could not be started.") from None

    def _worker(self, warm_up: WarmUp) -> Worker:
        if self.controls:
            reader, writer = _connect(self.controls[warm_up.weight])
        else:
            process = _start(self.policy, [])
            reader, writer = cast(BinaryIO, process.stdout), cast(BinaryIO, process.stdin)
        wire.send(writer, warm_up.statements)
        return Worker(reader, writer, self.policy.limits)


def _connect(control: socket.socket) -> tuple[BinaryIO, BinaryIO]:
    ours, theirs = socket.socketpair()
    with ours, theirs:
        socket.send_fds(control, [b"w"], [theirs.fileno()])
        # macOS can shut a socket that its sender closes before it arrives, so wait for a receipt.
        if ours not in wait([ours, control]):
            raise wire.BadMessage("the nursery has gone")
        ours.recv(1)
        return os.fdopen(os.dup(ours.fileno()), "rb"), os.fdopen(ours.detach(), "wb")


def _start(policy: wire.Policy, controls: list[int]) -> "subprocess.Popen[bytes]":
    script = _START.format(path=libraries.import_path(), kit=str(PACKAGE.parent), controls=controls)
    kept = {name: value for name, value in os.environ.items() if name.startswith(_KEPT_VARIABLES)}
    process = subprocess.Popen(
        [sys.executable, "-s", "-X", "utf8", "-c", script],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=policy.scratch_root,
        env={**kept, **ONE_THREAD, **_FEWER_FAULTS, "PYTHONHASHSEED": "0", "MPLBACKEND": "agg"},
        pass_fds=controls,
        # Out of reach of Ctrl-C and of a kill of the grader's group, so that it can clean up.
        start_new_session=True,
    )
    wire.send(cast(BinaryIO, process.stdin), policy)
    return process


@contextmanager
def open_nursery(
    course: Course, confinement: wire.Confinement, secrets: Iterable[Path]
) -> Iterator[Nursery]:
    with ExitStack() as stack:
        root = Path(tempfile.mkdtemp(prefix="linreg-kit-")).resolve()
        stack.callback(remove, str(root))
        scratch, release = root / "scratch", root / "release"
        scratch.mkdir()
        write_tree(release, course.handouts())
        # A worker that has become another user must be able to pass through to its own folder.
        for folder in (root, scratch):
            folder.chmod(0o711)
        settings = course.settings
        readable = [*libraries.readable([course.root, PACKAGE, *secrets]), str(release)]
        policy = wire.Policy(
            confinement,
            settings.limits,
            readable,
            str(scratch),
            str(release),
            settings.banned_libraries,
        )
        pairs = [socket.socketpair() for _ in Weight] if CAN_FORK else []
        if pairs:
            stack.enter_context(_start(policy, [theirs.fileno() for _, theirs in pairs]))
        for ours, theirs in pairs:
            theirs.close()
            stack.callback(_hang_up, ours)
        yield Nursery(policy, [ours for ours, _ in pairs])


def _hang_up(control: socket.socket) -> None:
    with control, suppress(OSError):
        control.shutdown(socket.SHUT_RDWR)
