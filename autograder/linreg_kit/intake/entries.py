"""Lists the files of a folder or zip without unpacking it, and reads them within the limits."""

import io
import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from bs4.dammit import UnicodeDammit

from ..errors import Unreadable
from ..wire import MB, Limits

MAX_NAME = 255
CHECKPOINTS = ".ipynb_checkpoints"
_CLUTTER = re.compile(
    r"(?i)\.(?!ipynb_checkpoints$).*|__MACOSX|__pycache__|venv|site-packages|node_modules"
    r"|thumbs\.db|desktop\.ini"
)
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError)


@dataclass(frozen=True)
class Entry:
    parts: tuple[str, ...]
    size: int
    # A file on disk, or the archive of which this is the member at position `member`.
    source: Path | zipfile.ZipFile
    member: int | None = None
    # Why the submission that holds it must be refused.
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
        return () if self.member is None else _archive(self.source).filelist[self.member].date_time

    def read(self, limit_mb: int) -> bytes:
        if self.size > limit_mb * MB:
            raise Unreadable(f"it is {self.size / MB:.0f} MB, and the limit is {limit_mb} MB")
        try:
            if isinstance(self.source, Path) and self.member is None:
                return self.source.read_bytes()
            archive = _archive(self.source)
            with archive.open(archive.infolist()[self.member or 0]) as member:
                # The declared size may be a lie, and without a size everything is inflated at once.
                return member.read(self.size + 1)
        except (*_ZIP_ERRORS, OSError) as error:
            cause = getattr(error, "strerror", None) or "the zip is damaged"
            raise Unreadable(f"it cannot be opened ({cause})") from None


def to_text(data: bytes) -> str:
    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def tidy_name(name: bytes | str) -> str:
    return unicodedata.normalize("NFC", to_text(os.fsencode(name)))


def _archive(source: Path | zipfile.ZipFile) -> zipfile.ZipFile:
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


def folder_entries(folder: Path, skip: frozenset[Path] = frozenset()) -> Iterator[Entry]:
    """List `folder` less the paths in `skip`. An empty folder is listed too, as a student's."""
    pending: list[tuple[Path, tuple[str, ...]]] = [(folder, ())]
    while pending:
        path, parts = pending.pop()
        try:
            if parts and path.is_symlink():
                yield Entry(parts, 0, path, hazard="is a link")
            elif not path.is_dir():
                yield replace(file_entry(path), parts=parts)
            else:
                inside = [
                    p for p in path.iterdir() if not _CLUTTER.fullmatch(p.name) and p not in skip
                ]
                pending += [(p, (*parts, tidy_name(p.name))) for p in sorted(inside)[::-1]]
                if len(parts) == 1 and not inside:
                    yield Entry((*parts, ""), 0, path)
        except OSError as error:
            yield Entry(
                parts or (path.name,), 0, path, hazard=f"cannot be opened ({error.strerror})"
            )


def zip_entries(source: Path | zipfile.ZipFile) -> list[Entry]:
    try:
        members = _archive(source).infolist()
    except (*_ZIP_ERRORS, OSError):
        raise Unreadable("the zip is damaged or ends early") from None
    entries, folders = [], set()
    for position, member in enumerate(members):
        # Many tools write UTF-8 names without setting the flag that says so.
        name = tidy_name(
            member.filename.encode("utf-8" if member.flag_bits & 0x800 else "cp437", "replace")
        )
        parts = tuple(part[:MAX_NAME] for part in re.split(r"[/\\]", name) if part not in ("", "."))
        hazard = ""
        if ".." in parts or re.match(r"[/\\]|[A-Za-z]:[/\\]", name):
            hazard = "is a path that escapes the archive"
        elif name.endswith(("/", "\\")) or any(map(_CLUTTER.fullmatch, parts)):
            folders.add(tuple(takewhile(lambda part: not _CLUTTER.fullmatch(part), parts))[:2])
            continue
        elif stat.S_ISLNK(member.external_attr >> 16):
            hazard = "is a link"
        elif member.flag_bits & 1:
            hazard = "is protected by a password"
        elif member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            hazard = "uses a compression method other than zip's usual one"
        if parts:
            entries.append(Entry(parts, member.file_size, source, position, hazard))
    # A student's folder that holds nothing usable must still get its row.
    folders -= {entry.parts[:depth] for entry in entries for depth in (1, 2)}
    return entries + [Entry((*parts, ""), 0, source) for parts in sorted(folders) if parts]


def unpacked(entries: list[Entry], limits: Limits) -> list[Entry]:
    """Return one submission's files, with each zip among them replaced by what it holds."""
    files: list[Entry] = []
    pending, count, size = [(entry, 0) for entry in entries], 0, 0
    too_many = Unreadable(f"it holds more than the limit of {limits.entries} files")
    while pending:
        entry, depth = pending.pop()
        count, size = count + 1, size + entry.size
        if entry.hazard:
            raise Unreadable(f"{entry.name} {entry.hazard}")
        if count > limits.entries:
            raise too_many
        if size > limits.unpacked_mb * MB:
            raise Unreadable(f"it unpacks to more than the limit of {limits.unpacked_mb} MB")
        if not entry.is_zip:
            files.append(entry)
            continue
        if depth == limits.nesting:
            raise Unreadable(f"its zips are nested deeper than the limit of {limits.nesting}")
        data = entry.read(limits.file_mb)
        # Counting directory records is far quicker than parsing a million of them.
        if data.count(b"PK\x01\x02") > limits.entries:
            raise too_many
        try:
            inner = zip_entries(zipfile.ZipFile(io.BytesIO(data)))
        except _ZIP_ERRORS:
            # Left as a file, it is reported for what it is, and an intact one beside it is graded.
            files.append(entry)
            continue
        pending += [(replace(e, parts=entry.parts + e.parts), depth + 1) for e in inner]
    return files[::-1]
