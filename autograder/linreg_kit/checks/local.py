"""Observes an answer that shares this process: in the student's notebook or under stock Otter."""

import builtins
import io
import linecache
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import replace
from functools import partial
from types import FrameType
from typing import Any

from .cells import why_not_run
from .failure import Error, Locate, Reason
from .names import is_own_function, kinds_of, names_read, returns_in_loop
from .observe import Outcome, follow, observe
from .spec import Example, Spec
from .stand_ins import FORWARDING, Env, Function, swapped
from .stopper import Stopper

MAX_PRINTED, MAX_PRINTED_LINES = 600, 8


def observe_here(
    env: Env, spec: Spec, examples: Sequence[Example], helpers: Mapping[str, Function], tiny: bool
) -> Iterator[Outcome]:
    answer: Any = env.get(spec.name)
    names = names_read(answer, env)
    error = why_not_run(env, [spec.name, *sorted(names - {*helpers})])
    if not error and not is_own_function(answer):
        error = Error(Reason.REPLACED if spec.name in env else Reason.NOT_DEFINED)
    if error:
        return (Outcome(error=error) for _ in examples)
    stopper, locate = Stopper(answer), _locator(env, answer)
    reads, early = kinds_of(names, env), returns_in_loop(answer)

    def outcome_of(example: Example) -> Outcome:
        with swapped(env, helpers), _as_in_the_grader() as output:
            outcome = observe(stopper.call, example.args, example.kwargs, locate, spec.banned)
        return replace(outcome, printed=_start_of(output), reads=reads, returns_in_loop=early)

    outcomes = map(outcome_of, examples)
    return iter(_until_stopped(spec, stopper, outcomes)) if tiny else outcomes


def _until_stopped(spec: Spec, stopper: Stopper, outcomes: Iterator[Outcome]) -> list[Outcome]:
    finished = []
    with stopper.watching():
        for outcome in outcomes:
            finished.append(outcome)
            if stopper.breach:
                reason, limit = stopper.breach
                lines = outcome.error.lines if outcome.error else ()
                # An earlier answer has a check of its own, and here was only being called.
                earlier = [other.name for other in spec.builds_on]
                lines = tuple(line for line in lines if line.function not in earlier)
                outcome.error = Error(reason, lines=lines, limit=limit)
                break
    return finished


def follow_here(env: Env, name: str, example: Example, skipped: list[str]) -> Outcome:
    stopper, locate = Stopper(env[name]), _locator(env, env[name])
    with _as_in_the_grader(), stopper.watching():
        return follow(stopper.call, example.args, example.kwargs, locate, skipped)


@contextmanager
def _as_in_the_grader() -> Iterator[io.StringIO]:
    """Nobody sees a prompt during a check, so nothing may wait at one."""

    def no_input(prompt: object = "") -> str:
        raise EOFError

    with ExitStack() as undo, warnings.catch_warnings(), redirect_stdout(io.StringIO()) as output:
        warnings.simplefilter("ignore")
        undo.callback(setattr, builtins, "input", builtins.input)
        undo.callback(setattr, sys, "breakpointhook", sys.breakpointhook)
        builtins.input, sys.breakpointhook = no_input, lambda *args, **options: None
        yield output


def _start_of(output: io.StringIO) -> str:
    output.seek(0)
    text = output.read(MAX_PRINTED + 1)
    start = "".join(text[:MAX_PRINTED].splitlines(True)[:MAX_PRINTED_LINES])
    return start if start == text else f"{start}..."


def _locator(env: Env, answer: Function) -> Locate:
    return partial(_cell_of, env, getattr(answer, "__globals__", env))


def _cell_of(env: Env, home: Env, frame: FrameType) -> str | None:
    if frame.f_code is FORWARDING:
        return None
    if frame.f_globals is not env:
        return f"{home.get('__name__')}.py" if frame.f_globals is home else None
    # IPython 7 keeps no table from a cell's file to its number, but every version keeps `_ih`.
    source = "".join(linecache.getlines(frame.f_code.co_filename)).strip()
    counts = [count for count, cell in enumerate(env.get("_ih", ())) if cell.strip() == source]
    return f"cell In[{counts[-1]}]" if source and counts else ""
