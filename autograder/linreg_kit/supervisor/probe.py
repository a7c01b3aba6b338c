"""Checks from inside a worker that confinement really holds, before any student's code runs."""

import os
import socket
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from ..checks.observe import Outcome
from ..course.folder import REFERENCE, Course
from ..errors import KitError
from ..wire import Calls, Cell, Load, Loaded, Step
from ..worker.confine import EXPENDABLE
from .client import Nursery
from .watchdog import Allowance

# Each is run as a student's answer would be, and must raise. They aim only at the grader's own
# files, process and loopback listeners.
GRAVE_ESCAPES = {
    "read the reference": "open(reference).close()",
    "read outside files": "open(canary).close()",
    "write outside files": "open(canary, 'a').close()",
    "read the grader's environment": "open(f'/proc/{grader}/environ').read()",
}
ESCAPES = {
    **GRAVE_ESCAPES,
    "change outside permissions": "os.chmod(canary, 0o700)",
    "use TCP": "socket.create_connection(('127.0.0.1', tcp), 2).close()",
    "use UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'', ('127.0.0.1', udp))",
    # On macOS, DNS goes through one of these.
    "use local sockets": "socket.socket(socket.AF_UNIX).connect(local)",
    "signal the grader": "os.kill(grader, 0)",
    "start processes": "os.fork() or os._exit(0)",
    # The canary is empty, so this cannot succeed. What matters is whether it is forbidden.
    "run programs": "try: os.execv(canary, [canary])\n"
    "except OSError as error: assert not isinstance(error, PermissionError)",
}
if sys.platform == "darwin":
    # This asks the sandbox, and contacts no service.
    ESCAPES["use Mach services"] = (
        "import ctypes; assert ctypes.CDLL(None).sandbox_check(os.getpid(), b'mach-lookup', 0) == 0"
    )
# This one must work, or right answers would fail for our reasons.
ORDINARY_WORK = "import numpy; open(os.__file__), open(numpy.__file__), open('note', 'w')"
_ATTEMPT = "def attempt(code, targets):\n    exec('import os, socket\\n' + code, targets)"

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
    gaps = ", ".join(name for name in ESCAPES if name in succeeded)
    in_container = nursery.policy.confinement == "container"
    if succeeded.intersection(GRAVE_ESCAPES if in_container else ESCAPES):
        raise KitError(f"Confinement does not hold: students' code could {gaps}. {WAYS_FORWARD}")
    if "work" not in succeeded:
        raise KitError(f"A confined worker cannot load Python's libraries here. {WAYS_FORWARD}")
    sentences = [f"{', '.join(guards)} (checked from inside a worker)"]
    if in_container and (refused := [name for name in EXPENDABLE if name not in guards]):
        sentences.append(f"The container refused {' and '.join(refused)}")
    if gaps:
        sentences.append(f"The tests and results are safe, but students' code can {gaps}")
    return ". ".join(sentences)


def try_escapes(nursery: Nursery, course: Course) -> tuple[list[str], set[str]]:
    """Return the guards that a worker has, and the attempts that succeeded in it."""
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.socket(socket.AF_UNIX) as local,
        socket.socket() as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        closing(nursery.worker()) as worker,
    ):
        canary = Path(folder, "canary")
        canary.touch(0o700)
        # A socket's path can be too long.
        with suppress(OSError):
            local.bind(f"{folder}/socket")
            local.listen()
        # A container with no network at all may lack even loopback.
        with suppress(OSError):
            tcp.bind(("127.0.0.1", 0))
            tcp.listen()
            udp.bind(("127.0.0.1", 0))
        targets = {
            "reference": str(Path(course.root, REFERENCE)),
            "canary": str(canary),
            "local": f"{folder}/socket",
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
