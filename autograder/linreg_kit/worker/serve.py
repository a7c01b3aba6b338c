"""The life of one worker: confine itself, then answer requests until the grader hangs up."""

import hashlib
import linecache
import os
import tempfile
from collections.abc import Sequence
from itertools import islice
from typing import Any, BinaryIO

import msgspec

from .. import wire
from ..checks.decoys import Decoy
from ..checks.observe import Env, observe, stand_in
from .confine import Guards
from .namespace import Namespace
from .statements import Kind, Program, file_name

MAX_SHOWN_CODE = 10_000


class Session:
    """Each public method is a request that the grader can make."""

    def load(
        self,
        cells: list[dict[str, Any]],
        questions: list[str],
        supplied: str = "",
        provided: Sequence[str] = (),
        helpers: Sequence[str] = (),
        decoys: Sequence[str] = (),
        stopped: Sequence[str] = (),
    ) -> dict[str, wire.Written]:
        """Take a notebook and say which answers it holds. None of its code runs yet.

        `supplied` is source that defines `provided` and `helpers`. Functions in `stopped` have hung
        or crashed before, so they are not waited for again.
        """
        self._program = Program([wire.Cell(**cell) for cell in cells])
        self._questions = questions
        self._namespaces: dict[str, Namespace] = {}
        for cell in self._program.cells:
            lines = [line + "\n" for line in cell.source.split("\n")]
            linecache.cache[file_name(cell)] = (0, None, lines, file_name(cell))
        right: Env = {}
        exec(supplied, right)
        self._provided = {name: right[name] for name in provided}
        self._forced = {name: _refusal(name) for name in stopped} | dict.fromkeys(decoys, Decoy())
        self._forced |= {name: stand_in(right[name], self._parameters(name)) for name in helpers}
        return {name: written for name in questions if (written := self._written(name))}

    def call(self, name: str, calls: list[tuple[list[Any], Env]]) -> list[msgspec.Raw]:
        """Return the outcomes of as many of `calls` as fit in a reply, and at least the first."""
        if name not in self._namespaces:
            forced = {other: f for other, f in self._forced.items() if other != name}
            self._namespaces[name] = Namespace(
                self._program, self._questions, self._provided, forced
            )
        namespace = self._namespaces[name]

        def answer(*args: Any, **kwargs: Any) -> Any:
            return namespace.answer(name)(*args, **kwargs)

        replies: list[msgspec.Raw] = []
        room = wire.MAX_REPLY_BYTES - 100
        for args, kwargs in calls:
            outcome = observe(answer, args, kwargs, namespace.globals, _cell_label)
            outcome.reads = dict(islice(namespace.reads.items(), wire.MAX_READS))
            reply = msgspec.Raw(wire.encode(outcome))
            if (room := room - len(reply)) < 0 and replies:
                break
            replies.append(reply)
            if outcome.error and outcome.error.kind == "MemoryError":
                break
        return replies

    def _parameters(self, name: str) -> list[str]:
        return next((statement.parameters for statement in self._program.answers(name)), [])

    def _written(self, name: str) -> wire.Written | None:
        best = self._program.answers(name)[:1]
        if not best or best[0].binds[name] == Kind.STUB:
            return None
        statement = best[0]
        code = statement.source
        # The whole cell shows its helpers too, unless it is a script or holds other answers.
        if statement.cell.number and not any(
            f"def {other}(" in statement.cell.source for other in self._questions if other != name
        ):
            code = statement.cell.source
        bare = "".join(
            "".join(line.partition("#")[0].split()) for line in statement.source.split("\n")
        )
        return wire.Written(
            code[:MAX_SHOWN_CODE],
            hashlib.sha256(bare.encode()).hexdigest(),
            statement.binds[name] == Kind.DATA,
        )


def _refusal(name: str) -> Any:
    def refuse(*args: Any, **kwargs: Any) -> None:
        raise RuntimeError(f"{name} had to be stopped earlier, so it is not run again")

    return refuse


def _cell_label(file: str) -> str:
    return f"{file}, " if file.startswith("cell ") else ""


def serve(reader: BinaryIO, writer: BinaryIO, policy: wire.Policy, guards: Guards) -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard_stream in range(3):
        os.dup2(nowhere, standard_stream)
    os.environ.clear()
    try:
        scratch = tempfile.tempdir = tempfile.mkdtemp(dir=policy.scratch_root)
        os.chdir(scratch)
        hello = wire.Hello(os.getpid(), scratch, guards.apply(scratch))
    except Exception as error:
        wire.send(writer, wire.Hello(os.getpid(), "", [], f"{type(error).__name__}: {error}"))
        return
    wire.send(writer, hello)
    session = Session()
    while True:
        request, arguments = wire.receive(reader, tuple[str, dict[str, Any]], limit=2**31)
        wire.send(writer, getattr(session, request)(**arguments))
