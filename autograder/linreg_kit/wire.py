"""The messages between the grader and a worker: size-capped MessagePack, never a pickle."""

import struct
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, BinaryIO, Literal, TypeVar, cast

import msgspec
import numpy as np
from msgspec import Meta

from .checks.failure import Error
from .checks.names import MAX_SIZES
from .checks.values import LONG_TABLE, Table

T = TypeVar("T")
# "container" also accepts a drop to another user in place of Landlock, for Gradescope.
Confinement = Literal["full", "container", "none"]

# A statement's cell, line and column.
Position = tuple[int, int, int]
Seconds = Annotated[float, Meta(ge=0.1, le=3600)]

# The unit of every `_mb` limit.
MB = 2**20
MAX_REPLY_BYTES = 2_500_000
MAX_READS = 50
_LENGTH = struct.Struct("<I")
# An array travels as an extension: its shape, then its bytes. The code gives its type.
_FLOAT = np.dtype(float)
_TYPES = {0: _FLOAT, 1: np.dtype(np.int64), 2: np.dtype(bool)}
_CODES = {"f": 0, "i": 1, "u": 1, "b": 2}
# Most arrays are flat and hold floats, and those need no header.
_VECTOR = 3
_TABLE = 4


class BadMessage(Exception):
    """The other side is gone, or sent something that is not a message of the agreed type."""


class Limits(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    cpu_seconds: Seconds = 10
    wall_seconds: Seconds = 120
    memory_mb: Annotated[int, Meta(ge=64, le=65_536)] = 384
    processes: Annotated[int, Meta(ge=1, le=1024)] = 16
    scratch_mb: Annotated[int, Meta(ge=1, le=4096)] = 16
    file_mb: Annotated[int, Meta(ge=1, le=1024)] = 100
    unpacked_mb: Annotated[int, Meta(ge=1, le=16_384)] = 500
    entries: Annotated[int, Meta(ge=1, le=1_000_000)] = 20_000
    nesting: Annotated[int, Meta(ge=1, le=10)] = 3


@dataclass(frozen=True)
class Policy:
    confinement: Confinement
    limits: Limits
    readable: list[str]
    scratch_root: str
    # A copy of what students are handed, such as the data.
    release: str
    banned: list[str]


@dataclass(frozen=True)
class Hello:
    """Sent before a worker has seen any student's code, so it can be believed."""

    pid: int
    scratch: str
    guards: list[str]
    problem: str = ""


@dataclass(frozen=True)
class Cell:
    # Counted from the top of the notebook; 0 for a script.
    number: int
    source: str

    @property
    def label(self) -> str:
        return f"cell {self.number}" if self.number else ""


class Load(msgspec.Struct, frozen=True, tag=True):
    """A worker's first request. It replies with a `Step` for each statement, then `Loaded`."""

    cells: list[Cell]
    questions: list[str]
    # The lesson's statements that the notebook needs, and the text of all of the lesson's.
    prelude: list[str] = []
    lesson: frozenset[str] = frozenset()
    files: dict[str, bytes] = {}
    # Statements that cost an earlier worker its life.
    stopped: list[tuple[Position, Error]] = []
    # If not 0, the seconds that the notebook has used up. Scratch work is then left out.
    thrifty: float = 0
    # Run only this many cells, as given by `Answer.moment`.
    until: int | None = None


class Step(msgspec.Struct, frozen=True, tag=True, array_like=True):
    position: Position
    imports: bool


class Answer(msgspec.Struct, frozen=True):
    # Where its last definition is. None if it has none.
    cell: int | None = None
    lines: tuple[int, int] = (0, 0)
    rivals: bool = False
    # When that cell had run, unless nothing after it could have made a difference.
    moment: int | None = None
    # Nothing that it reads has changed since then, so only an error is worth a second look.
    settled: bool = False
    reads: Annotated[dict[str, str], Meta(max_length=MAX_READS)] = {}
    sizes: Annotated[list[int], Meta(max_length=MAX_SIZES)] = []
    returns_in_loop: bool = False
    # What kept a later definition, or something that it reads, from running.
    setbacks: Annotated[list[Error], Meta(max_length=MAX_READS + 1)] = []


class Loaded(msgspec.Struct, frozen=True, tag=True, array_like=True):
    answers: dict[str, Answer]
    # Why the lesson's own code failed.
    problem: str = ""


class Calls(msgspec.Struct, frozen=True, tag=True):
    """Every later request. The worker replies with one `Outcome` for each call."""

    name: str
    # Each is (args, kwargs).
    calls: list[Any]
    # For a retry: source that defines right versions of `helpers`.
    supplied: str = ""
    helpers: list[str] = []
    decoys: list[str] = []
    # Answers that have hung or crashed, and are not waited for again.
    refused: list[str] = []
    # Unless None: follow the calls line by line, but not into these functions.
    skipped: list[str] | None = None


def _pack_array(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Table):
        return msgspec.msgpack.Ext(_TABLE, encode(value.columns))
    if not isinstance(value, np.ndarray):
        raise TypeError(f"{type(value).__name__} cannot be sent to a worker")
    if value.ndim == 1 and value.dtype is _FLOAT:
        return msgspec.msgpack.Ext(_VECTOR, value.tobytes())
    code = _CODES[value.dtype.kind]
    header = struct.pack(f"<B{value.ndim}I", value.ndim, *value.shape)
    return msgspec.msgpack.Ext(code, header + value.astype(_TYPES[code], copy=False).tobytes())


def _unpack_array(code: int, data: memoryview) -> Any:
    """Return a read-only view. Whoever hands it to a student's code copies it first."""
    if code == _VECTOR:
        return np.frombuffer(data)
    if code == _TABLE:
        return _table(decode(data, list))
    shape = struct.unpack_from(f"<{data[0]}I", data, 1)
    array = np.frombuffer(data, _TYPES[code], offset=1 + 4 * len(shape))
    # An empty array takes no bytes here, but could unfold into billions of empty lists.
    return array if 0 in shape and max(shape) > 100 else array.reshape(shape)


def _table(columns: list[Any]) -> Table:
    regular = all(column.dtype is _FLOAT and column.ndim <= 2 for column in columns)
    (rows,) = {*map(len, columns)}
    if not regular or rows <= LONG_TABLE:
        raise ValueError
    return Table(columns)


encode = msgspec.msgpack.Encoder(enc_hook=_pack_array).encode


@cache
def decoder(kind: Any) -> Any:
    return msgspec.msgpack.Decoder(kind, ext_hook=_unpack_array)


def decode(data: bytes | memoryview, kind: type[T]) -> T:
    try:
        return cast(T, decoder(kind).decode(data))  # type: ignore[arg-type]
    except Exception as error:
        raise BadMessage(type(error).__name__) from None


def send(stream: BinaryIO, message: object) -> None:
    data = encode(message)
    try:
        stream.writelines((_LENGTH.pack(len(data)), data))
        stream.flush()
    except (OSError, ValueError):
        raise BadMessage("closed") from None


def receive(stream: BinaryIO, kind: type[T], limit: int = MAX_REPLY_BYTES) -> T:
    try:
        (size,) = _LENGTH.unpack(stream.read(_LENGTH.size))
        if size > limit:
            raise BadMessage("too large")
        return decode(stream.read(size), kind)
    except (OSError, struct.error):
        raise BadMessage("closed") from None
