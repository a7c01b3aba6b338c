"""Writes generated files, with a record of them, so that a later edit is seen and never lost."""

import hashlib
import json
import re
from contextlib import suppress
from pathlib import Path

from .trees import Files, write_tree, zipped

# The zips have a record of their own, because they are kept out of git and the rest is not.
RECORD, ZIPS_RECORD = "solutions/.release-files", "release/.release-files"
# A build writes all of its files within this time of its record.
_WRITING_SECONDS = 2
_REMOVABLE = re.compile(r"assignment/.+|solutions/.+\.ipynb")


def edited(root: Path, files: Files) -> list[str]:
    """Return the files with someone's changes, which writing `files` would replace or remove."""
    record, found = _record(root), []
    for name, content in _displaced(root, files).items():
        if record.get(name):
            changed = record[name] != _digest(name, content)
        else:
            # A format-1 record has only names, so the time is all that there is to go by.
            saved = (root / name).stat().st_mtime - _WRITING_SECONDS
            listed = name.endswith(".ipynb") and (root / RECORD).exists()
            changed = listed and saved > (root / RECORD).stat().st_mtime
        if changed:
            found.append(name)
    return found


def write(root: Path, files: Files) -> Path | None:
    """Replace the last build. Return a zip of the displaced files that no record vouches for."""
    record, displaced = _record(root), _displaced(root, files)
    unknown = {n: c for n, c in displaced.items() if record.get(n) != _digest(n, c)}
    backup = None
    if unknown:
        content = zipped(unknown)
        backup = root / "release" / f"replaced-{_digest('', content)}.zip"
        write_tree(backup.parent, {backup.name: content})
    for name in displaced.keys() - files.keys():
        (root / name).unlink()
    records: Files = {}
    for name, content in sorted(files.items()):
        file = ZIPS_RECORD if name.startswith("release/") else RECORD
        records[file] = records.get(file, b"") + f"{name}\t{_digest(name, content)}\n".encode()
    write_tree(root, files | records)
    return backup


def _record(root: Path) -> dict[str, str]:
    paths = [root / name for name in (RECORD, ZIPS_RECORD) if (root / name).exists()]
    rows = [line.partition("\t") for p in paths for line in p.read_text("utf-8").splitlines()]
    return {name: digest for name, _, digest in rows}


def _displaced(root: Path, files: Files) -> Files:
    """Return what is on disk now and would be changed by `files`, or dropped as stale."""
    earlier = [name for name in _record(root) if _REMOVABLE.fullmatch(name) and ".." not in name]
    names = sorted(name for name in {*files, *earlier} if (root / name).is_file())
    return {
        name: content
        for name, content in ((name, (root / name).read_bytes()) for name in names)
        if name not in files or _digest(name, content) != _digest(name, files[name])
    }


def _digest(name: str, content: bytes) -> str:
    """Running and saving a notebook is no edit, and neither is git's change of line ends."""
    if name.endswith(".ipynb"):
        with suppress(ValueError, LookupError, TypeError):
            cells = [
                (cell["cell_type"], source, cell["metadata"].get("tags", []))
                for cell in json.loads(content)["cells"]
                if (source := "".join(cell["source"]).strip())
            ]
            content = json.dumps(cells).encode()
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]
