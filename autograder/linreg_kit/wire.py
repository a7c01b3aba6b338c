"""The messages between the grader and a worker: size-capped MessagePack, never a pickle."""

import struct
from dataclasses import dataclass
from typing import Annotated, Any, BinaryIO, Literal, TypeVar

import msgspec
import numpy as np
from msgspec import Meta

T = TypeVar("T")
# "container" also accepts a drop to another user in place of Landlock, for Gradescope.
Confinement = Literal["full", "container", "none"]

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


@dataclass(frozen=True)
class Written:
    code: str
    # Equal for two answers that differ only in layout and comments.
    fingerprint: str
    # It is an assignment, which may store a result and not a function.
    doubtful: bool


def _pack_array(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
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
    shape = struct.unpack_from(f"<{data[0]}I", data, 1)
    array = np.frombuffer(data, _TYPES[code], offset=1 + 4 * len(shape))
    # An empty array takes no bytes here, but could unfold into billions of empty lists.
    return array if 0 in shape and max(shape) > 100 else array.reshape(shape)


def encode(message: object) -> bytes:
    return msgspec.msgpack.encode(message, enc_hook=_pack_array)


def decode(data: bytes, kind: type[T]) -> T:
    try:
        return msgspec.msgpack.decode(data, type=kind, ext_hook=_unpack_array)
    except Exception as error:
        raise BadMessage(type(error).__name__) from None


def send(stream: BinaryIO, message: object) -> None:
    data = encode(message)
    try:
        stream.writelines((_LENGTH.pack(len(data)), data))
        stream.flush()
    except OSError:
        raise BadMessage("closed") from None


def receive(stream: BinaryIO, kind: type[T], limit: int = MAX_REPLY_BYTES) -> T:
    try:
        (size,) = _LENGTH.unpack(stream.read(_LENGTH.size))
        if size > limit:
            raise BadMessage("too large")
        return decode(stream.read(size), kind)
    except (OSError, struct.error):
        raise BadMessage("closed") from None
