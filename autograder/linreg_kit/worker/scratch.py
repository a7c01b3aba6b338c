"""A worker's own folder: what it starts with, and whether it has grown too large."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

MAX_ENTRIES = 1000


def link_data(release: str) -> None:
    """Put the release's data where a notebook expects it. Windows may not allow links."""
    for folder, _, names in os.walk(os.path.join(release, "data")):
        with suppress(OSError):
            os.mkdir(here := os.path.relpath(folder, release))
            for name in names:
                os.symlink(os.path.join(folder, name), os.path.join(here, name))


def add_files(files: Mapping[str, bytes]) -> None:
    """A name that this system cannot hold costs only that file."""
    for name, content in files.items():
        with suppress(OSError, ValueError):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            with open(name, "xb") as file:
                file.write(content)


def outgrown(scratch: str, room: int) -> bool:
    folders, entries = [scratch], 0
    while folders and room >= 0 and entries <= MAX_ENTRIES:
        try:
            for entry in os.scandir(folders.pop()):
                entries += 1
                room -= entry.stat(follow_symlinks=False).st_size
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
        except FileNotFoundError:
            continue
        except OSError:
            # A folder made unlistable, or nested past the longest path, could hide any amount.
            return True
    return room < 0 or entries > MAX_ENTRIES
