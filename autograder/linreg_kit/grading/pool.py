"""Spreads submissions over trusted processes, none of which outlives the command."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection, wait

from ..course.folder import Course
from ..course.suite import TestFile, load_suite
from ..errors import KitError
from ..intake.entries import Entry
from ..supervisor.client import Nursery
from .results import Result
from .submission import Marker

# A fork inherits the expected values. Off Linux forking is unsafe, so each loads its own.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"

_marker: Marker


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
    context = multiprocessing.get_context(START_METHOD)
    listen, abandon = context.Pipe(duplex=False)
    suite = marker.suite if START_METHOD == "fork" else None
    start = (marker.course, suite, marker.nursery, listen)
    with listen, abandon, ProcessPoolExecutor(jobs, context, _start, start) as pool:
        try:
            positions = {pool.submit(_mark, entries): i for i, entries in enumerate(work)}
            for future in as_completed(positions):
                yield positions.pop(future), future.result()
        except BrokenProcessPool:
            raise KitError(
                "A grading process was killed, perhaps for lack of memory. Nothing was written. "
                "Try again with fewer --jobs."
            ) from None
        except BaseException:
            abandon.send_bytes(b"")
            raise


def _start(
    course: Course, suite: list[TestFile] | None, nursery: Nursery, listen: Connection
) -> None:
    global _marker
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def leave_with_the_parent() -> None:
        wait([listen, multiprocessing.parent_process().sentinel])  # type: ignore[union-attr]
        os._exit(1)

    threading.Thread(target=leave_with_the_parent, daemon=True).start()
    _marker = Marker(course, suite or load_suite(course), nursery)
    # What is loaded stays, so the collector need not walk it for every submission.
    gc.freeze()


def _mark(entries: list[Entry]) -> Result:
    return _marker.mark(entries)
