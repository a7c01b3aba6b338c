"""One handed-in file, on disk or in a zip, which is read only when asked and within a limit."""

import codecs
import json
import os
import re
import unicodedata
import zipfile
import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..errors import Unreadable
from ..wire import MB

Parts = tuple[str, ...]
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError)


@dataclass(frozen=True)
class Entry:
    parts: Parts
    size: int
    # A file on disk, or the archive of which this is the member at position `member`.
    source: Path | zipfile.ZipFile
    member: int | None = None
    # Why it must not be read.
    hazard: str = ""
    # The student's own name for the file, where a platform has changed it.
    own_name: str = ""

    @property
    def name(self) -> str:
        return "/".join(self.parts)

    @property
    def is_zip(self) -> bool:
        return bool(re.search(r"(?i)\.zip\b", self.parts[-1]))

    @property
    def looks_like_work(self) -> bool:
        return bool(re.search(r"(?i)\.(ipynb|py|zip)\b", self.parts[-1]))

    @property
    def saved(self) -> tuple[int, ...]:
        """The date that its zip gives it. A file on disk has only the date of its copying."""
        if self.member is None:
            return ()
        return archive_of(self.source).filelist[self.member].date_time

    def read(self, limit_mb: int) -> bytes:
        if self.hazard:
            raise Unreadable(f"it {self.hazard}")
        if self.size > limit_mb * MB:
            raise Unreadable(f"it is {self.size / MB:.0f} MB, and the limit is {limit_mb} MB")
        try:
            if isinstance(self.source, Path) and self.member is None:
                return self.source.read_bytes()
            archive = archive_of(self.source)
            with archive.open(archive.infolist()[self.member or 0]) as member:
                # The declared size may be a lie, and without a size everything is inflated at once.
                return member.read(self.size + 1)
        except (*ZIP_ERRORS, OSError) as error:
            cause = getattr(error, "strerror", None) or "the zip is damaged"
            raise Unreadable(f"it cannot be opened ({cause})") from None


def _as_windows(error: Any) -> tuple[str, int]:
    return error.object[error.start :].decode("cp1252", "replace"), len(error.object)


# What is not Unicode was most likely saved on Windows.
codecs.register_error("as-windows", _as_windows)


def to_text(data: bytes) -> str:
    return data.decode(json.detect_encoding(data), "as-windows")


def tidy_name(name: bytes | str) -> str:
    return unicodedata.normalize("NFC", to_text(os.fsencode(name)))


def archive_of(source: Path | zipfile.ZipFile) -> zipfile.ZipFile:
    if isinstance(source, zipfile.ZipFile):
        return source
    # A forked process must not share its parent's position in the file.
    return _opened(source, os.getpid(), source.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _opened(path: Path, process: int, modified: int) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)


def file_entry(path: Path) -> Entry:
    hazard = "" if path.is_file() else "is not an ordinary file"
    return Entry((tidy_name(path.name),), path.stat().st_size, path, hazard=hazard)
