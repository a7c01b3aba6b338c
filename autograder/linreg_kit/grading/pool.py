"""Spreads submissions over trusted processes, none of which outlives the command."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Generator, Sequence
from contextlib import ExitStack
from multiprocessing.connection import wait
from typing import Any

from ..course.folder import Course
from ..course.suite import TestFile, load_suite
from ..errors import KitError
from ..intake.entries import Entry
from ..supervisor.client import Nursery
from .results import Result
from .submission import Marker

# A fork inherits the expected values. Off Linux forking is unsafe, so each loads its own.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def mark_all(
    marker: Marker, work: Sequence[list[Entry]], jobs: int
) -> Generator[tuple[int, Result], None, None]:
    """Yield each submission's position and result, as they finish."""
    jobs = min(jobs, len(work))
    if jobs <= 1:
        yield from enumerate(map(marker.mark, work))
        return
    context: Any = multiprocessing.get_context(START_METHOD)
    suite = marker.suite if START_METHOD == "fork" else None
    shared = (marker.course, suite, marker.nursery, work, context.Value("q", 0))
    with ExitStack() as stack:
        # A pipe each, so that the death of a process shows as the end of its pipe.
        pipes = []
        for _ in range(jobs):
            ours, theirs = context.Pipe(duplex=False)
            pipes.append(stack.enter_context(ours))
            with theirs:
                (process := context.Process(target=_mark_in_turn, args=(*shared, theirs))).start()
            stack.callback(process.join)
            stack.callback(process.kill)
        while pipes:
            for pipe in wait(pipes):
                if finished := _receive(pipe):
                    yield finished
                else:
                    pipes.remove(pipe)


def _receive(pipe: Any) -> Any:
    try:
        return pipe.recv()
    except (EOFError, OSError):
        raise KitError(
            "A grading process was killed, perhaps for lack of memory. Nothing was written. "
            "Try again with fewer --jobs."
        ) from None


def _mark_in_turn(
    course: Course,
    suite: list[TestFile] | None,
    nursery: Nursery,
    work: Sequence[list[Entry]],
    taken: Any,
    results: Any,
) -> None:
    """Take the next submission that no other process has, until there is none. Then send None."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_leave_with_the_parent, daemon=True).start()
    marker = Marker(course, suite or load_suite(course), nursery)
    # What is loaded stays, so the collector need not walk it for every submission.
    gc.freeze()
    while True:
        with taken.get_lock():
            position, taken.value = taken.value, taken.value + 1
        if position >= len(work):
            results.send(None)
            return
        results.send((position, marker.mark(work[position])))


def _leave_with_the_parent() -> None:
    wait([multiprocessing.parent_process().sentinel])  # type: ignore[union-attr]
    os._exit(1)
