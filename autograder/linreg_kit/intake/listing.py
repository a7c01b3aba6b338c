"""Lists what people put in a folder or zip, without unpacking it."""

import io
import re
import stat
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..errors import Unreadable
from ..wire import MB, Limits
from .entries import ZIP_ERRORS, Entry, Parts, archive_of, file_entry, tidy_name

MAX_NAME = 255
CHECKPOINTS = ".ipynb_checkpoints"
_CLUTTER = re.compile(
    r"(?i)\.(?!ipynb_checkpoints$|linreg-kit\.json$).*|__MACOSX|__pycache__|site-packages"
    r"|node_modules|thumbs\.db|desktop\.ini"
)
# What we put in an output folder, and what Python puts in an environment.
_OUTPUT = re.compile(
    r"(results|feedback|superseded)/.*|(report|marking)\.html|[^/]*(\.csv|_feedback\.zip)"
    r"|\.linreg-kit\.json"
)
_ENVIRONMENT = re.compile(r".*/.*(?<!\.ipynb)|pyvenv\.cfg|lib64")
_MARKERS = {".linreg-kit.json": _OUTPUT, "pyvenv.cfg": _ENVIRONMENT, "conda-meta": _ENVIRONMENT}
# A zip may hold this many times the limit on files, if the rest are of no use to us.
_UNUSED_FILES = 10
_ESCAPES = "is a path that escapes the archive"


def folder_entries(folder: Path, skip: frozenset[Path] = frozenset()) -> list[Entry]:
    """List `folder` less the paths in `skip`."""
    return sorted(_made_by_people(list(_walk(folder, skip))), key=lambda entry: entry.parts)


def _walk(folder: Path, skip: frozenset[Path]) -> Iterator[Entry]:
    pending: list[tuple[Path, Parts]] = [(folder, ())]
    while pending:
        path, parts = pending.pop()
        try:
            if parts and path.is_symlink():
                yield Entry(parts, 0, path, hazard="is a link")
            elif not path.is_dir():
                yield replace(file_entry(path), parts=parts)
            else:
                yield Entry((*parts, ""), 0, path)
                inside = [
                    p for p in path.iterdir() if not (p in skip or _CLUTTER.fullmatch(p.name))
                ]
                pending += [(p, (*parts, tidy_name(p.name))) for p in inside]
        except OSError as error:
            yield Entry(
                parts or (path.name,), 0, path, hazard=f"cannot be opened ({error.strerror})"
            )


def _made_by_people(entries: list[Entry]) -> list[Entry]:
    """Leave out clutter, Python environments under any name, and earlier output folders.

    A folder's `parts` end in "". One is kept if nothing in it is, since it may be a student's.
    """
    made: dict[Parts, re.Pattern[str]] = {}
    for entry in entries:
        for depth, part in enumerate(entry.parts):
            if part in _MARKERS:
                made[entry.parts[:depth]] = _MARKERS[part]
            elif part == "venv":
                made[entry.parts[: depth + 1]] = _ENVIRONMENT

    kept, folders = [], {}
    for entry in entries:
        if entry.hazard == _ESCAPES or (path := _usable_part(entry.parts, made)) == entry.parts:
            kept.append(entry)
        elif path:
            folders[path[:2]] = entry.source
    filled = {entry.parts[:depth] for entry in kept for depth in (1, 2)}
    return kept + [Entry((*p, ""), 0, folders[p]) for p in sorted(folders.keys() - filled)]


def _usable_part(parts: Parts, made: dict[Parts, re.Pattern[str]]) -> Parts:
    """Return a usable file's whole path, or else that of the folder where a person left it."""
    for depth, part in enumerate(parts):
        pattern, is_clutter = made.get(parts[:depth]), not part or _CLUTTER.fullmatch(part)
        if is_clutter or (pattern and pattern.fullmatch("/".join(parts[depth:]))):
            return parts[:depth][:-1] if pattern else parts[:depth]
    return parts


def class_entries(entry: Entry) -> list[Entry]:
    """List a zip on disk, unless it is plain that it cannot be a class's."""
    try:
        names = archive_of(entry.source).namelist() if entry.is_zip and not entry.hazard else []
    except (*ZIP_ERRORS, OSError):
        return []
    # Listing takes seconds for a zip that will only be refused for its number of files.
    is_huge = len(names) > Limits().entries
    if not names or (is_huge and sum(name.endswith((".ipynb", ".zip")) for name in names) < 2):
        return []
    return _zip_entries(entry.source)


def _zip_entries(source: Path | zipfile.ZipFile) -> list[Entry]:
    entries = []
    for position, member in enumerate(archive_of(source).infolist()):
        # Many tools write UTF-8 names without setting the flag that says so.
        name = tidy_name(
            member.filename.encode("utf-8" if member.flag_bits & 0x800 else "cp437", "replace")
        )
        parts = tuple(part[:MAX_NAME] for part in re.split(r"[/\\]", name) if part not in ("", "."))
        escapes = ".." in parts or re.match(r"[/\\]|[A-Za-z]:[/\\]", name)
        hazard = _ESCAPES if escapes else _hazard(member)
        path = (*parts, "") if name.endswith(("/", "\\")) else parts
        if parts:
            entries.append(Entry(path, member.file_size, source, position, hazard))
    return _made_by_people(entries)


def _hazard(member: zipfile.ZipInfo) -> str:
    if stat.S_ISLNK(member.external_attr >> 16):
        return "is a link"
    if member.flag_bits & 1:
        return "is protected by a password"
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "uses a compression method other than zip's usual one"
    return ""


def unpacked(entries: list[Entry], limits: Limits) -> list[Entry]:
    """Return one submission's files, with each zip among them replaced by what it holds."""
    files: list[Entry] = []
    pending, count, size = [(entry, 0) for entry in entries], 0, 0
    records_left = _UNUSED_FILES * limits.entries
    too_many = Unreadable(f"it holds more than the limit of {limits.entries} files")
    while pending:
        entry, depth = pending.pop()
        count, size = count + 1, size + entry.size
        if entry.hazard == _ESCAPES:
            raise Unreadable(f"{entry.name} {entry.hazard}")
        if size > limits.unpacked_mb * MB:
            raise Unreadable(f"it unpacks to more than the limit of {limits.unpacked_mb} MB")
        if entry.is_zip and depth == limits.nesting:
            raise Unreadable(f"its zips are nested deeper than the limit of {limits.nesting}")
        data = entry.read(limits.file_mb) if entry.is_zip and not entry.hazard else b""
        # Counting directory records is far quicker than parsing a million of them.
        records_left -= data.count(b"PK\x01\x02")
        if count > limits.entries or records_left < 0:
            raise too_many
        try:
            inner = _zip_entries(zipfile.ZipFile(io.BytesIO(data)))
            pending += [(replace(e, parts=entry.parts + e.parts), depth + 1) for e in inner]
        except ZIP_ERRORS:
            # A damaged zip stays a file too, so that an intact one beside it is graded.
            files.append(entry)
    return files[::-1]
