"""The life of one worker: confine itself, run one notebook, then serve calls to its answers."""

import os
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, BinaryIO

import numpy as np

from .. import wire
from ..checks.observe import follow, observe
from ..checks.stand_ins import Decoy, Env, Function, swapped
from . import scratch
from .confine import Guards
from .run import Run
from .surroundings import close_figures, notebook

_NO_LIMIT = 2**31


def serve(reader: BinaryIO, writer: BinaryIO, policy: wire.Policy, guards: Guards) -> None:
    try:
        folder = tempfile.tempdir = tempfile.mkdtemp(dir=policy.scratch_root)
        os.chdir(folder)
        os.environ.update(HOME=folder, USERPROFILE=folder)
        # Links cannot be made later, and a worker that becomes another user may still follow them.
        scratch.link_data(policy.release)
        hello = wire.Hello(os.getpid(), folder, guards.apply(folder))
    except Exception as error:
        wire.send(writer, wire.Hello(os.getpid(), "", [], f"{type(error).__name__}: {error}"))
        return
    wire.send(writer, hello)
    run = _load(wire.receive(reader, wire.Load, _NO_LIMIT), writer, policy.limits, folder)
    while run:
        _call(wire.receive(reader, wire.Calls, _NO_LIMIT), writer, run, policy.banned)


def _load(load: wire.Load, writer: BinaryIO, limits: wire.Limits, folder: str) -> Run | None:
    env = vars(notebook)
    try:
        for source in load.prelude:
            exec(source, env)
    except Exception as error:
        wire.send(writer, wire.Loaded({}, f"{type(error).__name__}: {error}"))
        return None
    scratch.add_files(load.files)
    sys.path.insert(0, folder)

    @contextmanager
    def step(about: wire.Step) -> Iterator[None]:
        wire.send(writer, about)
        # The importer would otherwise overlook a file that was written a moment ago.
        sys.path_importer_cache.pop(folder, None)
        yield
        _leave_if_spoilt(limits, folder)

    run = Run(load, env, step)
    run.run()
    wire.send(writer, wire.Loaded({name: run.answer(name) for name in load.questions}))
    return run


def _leave_if_spoilt(limits: wire.Limits, folder: str) -> None:
    """End the worker if a statement left the answers too little. The next goes without it."""
    np.empty(limits.memory_mb * wire.MB // 2, np.uint8)
    threads = [t for t in threading.enumerate() if not type(t).__module__.startswith("tqdm")]
    if len(threads) > 1 or scratch.outgrown(folder, limits.scratch_mb * wire.MB * 3 // 4):
        os._exit(0)


def _call(request: wire.Calls, writer: BinaryIO, run: Run, banned: list[str]) -> None:
    answer = run.definitions[request.name].function
    others: dict[str, Function] = {name: _refusal(name) for name in request.refused}
    others |= dict.fromkeys(request.decoys, Decoy())
    others |= {name: _defined_by(request.supplied)[name] for name in request.helpers}
    with swapped(run.env, others), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for args, kwargs in request.calls:
            if request.skipped is None:
                outcome = observe(answer, args, kwargs, run.locate, banned)
            else:
                outcome = follow(answer, args, kwargs, run.locate, request.skipped)
            outcome.error = outcome.error and run.root_cause(outcome.error)
            wire.send(writer, outcome)
            close_figures()


@cache
def _defined_by(source: str) -> Env:
    defined: Env = {}
    exec(source, defined)
    return defined


def _refusal(name: str) -> Function:
    def refuse(*args: Any, **kwargs: Any) -> None:
        raise RuntimeError(f"{name} had to be stopped earlier, so it is not run again")

    return refuse
