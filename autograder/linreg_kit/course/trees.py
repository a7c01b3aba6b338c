"""A set of files held in memory by relative path: read from a folder, written to one, or zipped."""

import io
import os
import zipfile
from pathlib import Path

Files = dict[str, bytes]


def read_tree(root: Path, part: str = "") -> Files:
    """Read a file, or a folder without its caches and hidden files."""
    start = root / part
    paths = [start] if start.is_file() else sorted(start.rglob("*"))
    return {
        path.relative_to(root).as_posix(): path.read_bytes()
        for path in paths
        if path.is_file()
        and not any(p.startswith(".") or p == "__pycache__" for p in path.relative_to(start).parts)
    }


def write_tree(root: Path, files: Files) -> None:
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)


def relative_name(path: Path, root: Path | None) -> str:
    """Name a file in a way that survives moving it together with `root`."""
    return os.path.relpath(path, root) if root and root.anchor == path.anchor else str(path)


def zipped(files: Files) -> bytes:
    """Return a zip whose bytes depend on nothing but `files`."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            member, is_script = zipfile.ZipInfo(name), content.startswith(b"#!")
            member.create_system = 3
            member.external_attr = (0o100755 if is_script else 0o100644) << 16
            # A script saved on Windows would not start.
            content = content.replace(b"\r\n", b"\n") if is_script else content
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
