"""Confinement on macOS: a Seatbelt profile that refuses whatever it does not name."""

import ctypes
import json
import os
import sys
from collections.abc import Callable, Iterable

# With no rule for them, sockets (so DNS too), `fork`, `exec`, Mach services and shared memory are
# refused. The default does not cover other processes' arguments and environment.
_ALWAYS = """\
(version 1)
(deny default)
(deny process-info*)
(allow process-info* (target self))
(allow signal (target self))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.proc"))
(allow file-read-metadata)
(allow file-read* file-write-data (literal "/dev/null"))
"""


def profile(readable: Iterable[str], scratch: str) -> str:
    def rule(operations: str, match: str, paths: Iterable[str]) -> str:
        # JSON and Seatbelt's Scheme escape quotes and backslashes alike.
        filters = (f"({match} {json.dumps(path, ensure_ascii=False)})" for path in paths)
        return f"(allow {operations} {' '.join(filters)})\n"

    return (
        _ALWAYS
        + rule("file-read* file-map-executable", "subpath", readable)
        # Importing lists the folders on `sys.path`, even one in which some entry is kept secret.
        + rule("file-read*", "literal", ["/", *filter(os.path.isabs, sys.path)])
        + rule("file-read* file-write*", "subpath", [scratch])
    )


def guard(readable: list[str]) -> Callable[[str], None]:
    sandbox_init = ctypes.CDLL(None).sandbox_init

    def apply(scratch: str) -> None:
        text, error = os.fsencode(profile(readable, scratch)), ctypes.c_char_p()
        if sandbox_init(text, ctypes.c_uint64(0), ctypes.byref(error)):
            raise OSError(f"Seatbelt refused the profile: {error.value!r}")

    return apply
