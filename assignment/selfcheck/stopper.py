"""Stops a runaway answer in the student's own notebook. A worker is limited from outside."""

import ctypes
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psutil

from .failure import Reason
from .stand_ins import Function

# The grader's default limits: on one public example, on all of an answer's calls, and on memory.
EXAMPLE_SECONDS, ANSWER_SECONDS, MEMORY_MB = 1.5, 10, 384
TICK_SECONDS = 0.02


class Stop(BaseException):
    """Not an `Exception`, so that most of a student's `except` clauses let it through."""


class StopAgain(Stop):
    """For a bare `except` that swallowed the first: the handler's own next line raises too."""

    def __init__(self) -> None:
        # Python makes this object in the answer's thread, which alone can turn its tracing on.
        frames = [frame for frame, _ in traceback.walk_stack(sys._getframe(1))]
        codes = [frame.f_code for frame in frames]
        if Stopper.call.__code__ in codes:
            sys.settrace(lambda *unused: None)
            for frame in frames[: codes.index(Stopper.call.__code__)]:
                frame.f_trace = _raise_at_the_next_line


def _raise_at_the_next_line(frame: Any, event: str, arg: object) -> Any:
    if event == "line":
        raise Stop
    return _raise_at_the_next_line


class Stopper:
    """Raises `Stop` inside the answer from a second thread, since Windows has no alarm signal."""

    def __init__(self, answer: Function) -> None:
        self._answer, self._thread = answer, threading.get_ident()
        self._running = False
        self._seconds = 0.0
        self.breach: tuple[Reason, float] | None = None

    def call(self, *args: Any, **kwargs: Any) -> Any:
        self._seconds, self._running, tracer = 0, True, sys.gettrace()
        try:
            return self._answer(*args, **kwargs)
        finally:
            self._running = False
            if self.breach:
                sys.settrace(tracer)

    @contextmanager
    def watching(self) -> Iterator[None]:
        done = threading.Event()
        threading.Thread(target=self._watch, args=(done,), daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def _watch(self, done: threading.Event) -> None:
        process, total = psutil.Process(), 0.0
        stop: type[Stop] = Stop
        start = process.memory_info().rss
        # Counting ticks, and not reading a clock, forgives a machine that stalls or sleeps.
        while not done.wait(TICK_SECONDS):
            memory = process.memory_info().rss
            if importing(sys._current_frames()[self._thread]):
                start = memory
                continue
            self._seconds, total = self._seconds + TICK_SECONDS, total + TICK_SECONDS
            if memory - start > MEMORY_MB * 2**20:
                self.breach = Reason.MEMORY, MEMORY_MB
            elif self._seconds > EXAMPLE_SECONDS:
                self.breach = Reason.TIMEOUT, EXAMPLE_SECONDS
            elif total > ANSWER_SECONDS:
                self.breach = Reason.TIMEOUT, ANSWER_SECONDS
            if self.breach and self._running:
                raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
                raise_in(ctypes.c_ulong(self._thread), ctypes.py_object(stop))
                stop = StopAgain


def importing(frame: Any) -> bool:
    """A library's first import can take seconds, and opens many files."""
    return any(f.f_code.co_name == "_find_and_load" for f, _ in traceback.walk_stack(frame))
