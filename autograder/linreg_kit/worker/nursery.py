"""The warm parents from which workers fork. None ever holds a secret or any student's work."""

import gc
import os
import shutil
import signal
import socket
import warnings
from contextlib import suppress
from typing import BinaryIO

import numpy as np
import psutil

from .. import wire
from . import surroundings
from .confine import Guards
from .serve import serve

_warmed: set[str] = set()
_warm_up_names: dict[str, object] = {}


def main(controls: list[int]) -> None:
    """Keep a parent for each control socket. With none, be the one worker."""
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    policy = wire.receive(reader, wire.Policy)
    guards = Guards(policy)
    for standard_stream in range(3):
        os.dup2(nowhere, standard_stream)
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")
    surroundings.install(policy.release)
    # Made here once, and not in every worker.
    for request in (wire.Load, wire.Calls):
        wire.decoder(request)
    if not controls:
        _warm_up(reader)
        serve(reader, writer, policy, guards)
        return
    reader.close()
    writer.close()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    own = next((control for control in controls[1:] if os.fork() == 0), controls[0])
    for other in set(controls) - {own}:
        os.close(other)
    try:
        _fork_on_request(socket.socket(fileno=own), policy, guards)
    finally:
        if own == controls[0]:
            _leave_nothing_behind(policy)
        # The first parent ends the others, once it has found their workers through them.
        while True:
            signal.pause()


def _leave_nothing_behind(policy: wire.Policy) -> None:
    """The grader has finished or was killed."""
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    shutil.rmtree(os.path.dirname(policy.scratch_root), ignore_errors=True)
    os.killpg(0, signal.SIGKILL)


def _warm_up(reader: BinaryIO) -> None:
    """Load libraries and the lesson's data once here, and not on each student's time."""
    for source in wire.receive(reader, list[str]):
        if source not in _warmed:
            _warmed.add(source)
            # A library may be missing. Whoever needs it finds that out in the worker.
            with suppress(Exception):
                exec(source, _warm_up_names)
    # Keeps the collector off the parent's objects, whose pages a worker would have to copy.
    gc.freeze()


def _fork_on_request(control: socket.socket, policy: wire.Policy, guards: Guards) -> None:
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        channel = descriptors[0]
        with suppress(OSError, wire.BadMessage), os.fdopen(channel, "rb") as reader:
            os.write(channel, b"r")
            _warm_up(reader)
            if os.fork() == 0:
                try:
                    control.close()
                    serve(reader, os.fdopen(os.dup(channel), "wb"), policy, guards)
                finally:
                    os._exit(0)
