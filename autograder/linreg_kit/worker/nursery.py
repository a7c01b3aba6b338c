"""The warm parent from which workers fork. It never holds the course or any student's work."""

import gc
import importlib
import os
import shutil
import signal
import socket
import warnings
from contextlib import suppress

import numpy as np
import psutil

from .. import wire
from ..checks.decoys import imports_replaced
from .confine import Guards
from .serve import serve

# Loaded once here, not once per student.
PRELOADED = ("copy", "decimal", "fractions", "numpy.random", "scipy.linalg", "statistics", "typing")
# Nobody sees a plot, and these take longer to import than a notebook takes to grade.
PLOTTING = ("matplotlib", "seaborn")


def main(control_descriptor: int | None) -> None:
    """Fork a worker for each socket that arrives. With no control socket, be the one worker."""
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    policy = wire.receive(reader, wire.Policy)
    guards = Guards(policy)
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")
    with imports_replaced([*policy.banned, *PLOTTING]):
        if control_descriptor is None:
            serve(reader, writer, policy, guards)
            return
        reader.close()
        writer.close()
        for module in PRELOADED:
            importlib.import_module(module)
        try:
            _fork_on_request(socket.socket(fileno=control_descriptor), policy, guards)
        finally:
            # The grader has finished or was killed. Either way nothing may be left behind.
            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    child.kill()
            shutil.rmtree(policy.scratch_root, ignore_errors=True)
            os.killpg(0, signal.SIGKILL)


def _fork_on_request(control: socket.socket, policy: wire.Policy, guards: Guards) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    # Keeps the collector off the parent's objects, whose pages a worker would have to copy.
    gc.freeze()
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        channel = descriptors[0]
        if os.fork() == 0:
            try:
                control.close()
                serve(os.fdopen(channel, "rb"), os.fdopen(os.dup(channel), "wb"), policy, guards)
            finally:
                os._exit(0)
        os.close(channel)
