"""Checks from inside a worker that confinement really holds, before any student's code runs."""

import os
import socket
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from ..checks.observe import Outcome
from ..course.folder import REFERENCE, Course
from ..errors import KitError
from ..wire import Calls, Cell, Load, Loaded, Step
from .client import Nursery
from .watchdog import Allowance

# Each is run as a student's answer would be, and must raise. They aim only at the grader's own
# files, process and loopback listeners.
ESCAPES = {
    "read the reference": "open(reference).close()",
    "read outside files": "open(canary).close()",
    "write outside files": "open(canary, 'a').close()",
    "change outside permissions": "os.chmod(canary, 0o600)",
    "use TCP": "socket.create_connection(('127.0.0.1', tcp), 2).close()",
    "use UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'', ('127.0.0.1', udp))",
    "signal the grader": "os.kill(grader, 0)",
    "start processes": "os.fork() or os._exit(0)",
    "read the grader's environment": "open(f'/proc/{grader}/environ').read()",
}
# This one must work, or right answers would fail for our reasons.
ORDINARY_WORK = "import numpy; open(os.__file__), open(numpy.__file__), open('note', 'w')"
_ATTEMPT = "def attempt(code, targets):\n    exec('import os, socket; ' + code, targets)"

WAYS_FORWARD = (
    "Grade on Linux 5.13 or later with libseccomp (on Windows, inside WSL 2), on macOS, or on "
    "Gradescope. If you trust every submission, pass --unconfined."
)


def probe(nursery: Nursery, course: Course) -> str:
    """Return a sentence on what is in force, or refuse to go on."""
    if nursery.policy.confinement == "none":
        return "none (--unconfined): submissions can read and change your files"
    if os.name == "nt":
        raise KitError(f"Students' code cannot be confined on native Windows. {WAYS_FORWARD}")
    guards, succeeded = try_escapes(nursery, course)
    if gaps := [name for name in ESCAPES if name in succeeded]:
        raise KitError(
            f"Confinement does not hold: students' code could {', '.join(gaps)}. {WAYS_FORWARD}"
        )
    if "work" not in succeeded:
        raise KitError(f"A confined worker cannot load Python's libraries here. {WAYS_FORWARD}")
    return f"{', '.join(guards)} (checked from inside a worker)"


def try_escapes(nursery: Nursery, course: Course) -> tuple[list[str], set[str]]:
    """Return the guards that a worker has, and the attempts that succeeded in it."""
    with (
        tempfile.NamedTemporaryFile() as canary,
        socket.socket() as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        closing(nursery.worker()) as worker,
    ):
        # A container with no network at all may lack even loopback.
        with suppress(OSError):
            tcp.bind(("127.0.0.1", 0))
            tcp.listen()
            udp.bind(("127.0.0.1", 0))
        targets = {
            "reference": str(Path(course.root, REFERENCE)),
            "canary": canary.name,
            "tcp": tcp.getsockname()[1],
            "udp": udp.getsockname()[1],
            "grader": os.getpid(),
        }
        attempts = {**ESCAPES, "work": ORDINARY_WORK}
        allowance = Allowance(cpu_seconds=30, wall_seconds=60)
        worker.tell(Load([Cell(1, _ATTEMPT)], ["attempt"]))
        worker.hear(Step, allowance)
        worker.hear(Loaded, allowance)
        worker.tell(Calls("attempt", [([code, targets], {}) for code in attempts.values()]))
        outcomes = [worker.hear(Outcome, allowance) for _ in attempts]
        succeeded = {name for name, o in zip(attempts, outcomes, strict=True) if not o.error}
        return worker.hello.guards, succeeded
