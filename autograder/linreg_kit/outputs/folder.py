"""An output folder whose files change together, and in which nothing is ever lost."""

import filecmp
import itertools
import json
import os
import shutil
import signal
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from ..course.trees import write_tree
from ..errors import KitError

MANIFEST = ".linreg-kit.json"
FORMAT = 1
SUPERSEDED = "superseded"
CLASS_FILES = ("grades.csv", "report.html", "upload.csv", "moodle_feedback.zip")
_STAGING = ".linreg-kit-staging-"


def own_paths(root: Path) -> list[Path]:
    """Return what an earlier run put in `root`, which is not to be mistaken for submissions."""
    names = (*CLASS_FILES, "results", "feedback", SUPERSEDED) if (root / MANIFEST).exists() else ()
    return [root / name for name in names]


class OutputFolder:
    """Files are written beside their places, and moved in only when all of them are complete."""

    def __init__(self, root: Path, inputs: Iterable[Path]) -> None:
        self._root, self._inputs = root, {path.resolve() for path in inputs}
        self._written: list[str] = []
        try:
            self._earlier = set(json.loads((root / MANIFEST).read_bytes())["files"])
        except FileNotFoundError:
            self._earlier = set()
        except (ValueError, KeyError):
            raise KitError(f"{root / MANIFEST} is damaged. Use another --out folder.") from None

    def __enter__(self) -> "OutputFolder":
        self._root.mkdir(parents=True, exist_ok=True)
        for left in self._root.glob(f"{_STAGING}*"):
            if not psutil.pid_exists(int(left.name.removeprefix(_STAGING).partition("-")[0])):
                shutil.rmtree(left, ignore_errors=True)
        self._staging = Path(tempfile.mkdtemp(prefix=f"{_STAGING}{os.getpid()}-", dir=self._root))
        return self

    def __exit__(self, *error: object) -> None:
        shutil.rmtree(self._staging, ignore_errors=True)

    def reserve(self, names: Iterable[str]) -> None:
        """Refuse now, before any grading, if one of these would replace somebody else's file."""
        for name in names:
            path = self._root / name
            if path in self._inputs:
                raise KitError(f"{path} is an input, and would be overwritten. Use another --out.")
            if name not in self._earlier and os.path.lexists(path):
                raise KitError(
                    f"{path} was not written by linreg-kit. Move it, or use another --out."
                )

    def write(self, name: str, content: bytes) -> None:
        self._written.append(name)
        write_tree(self._staging, {name: content})

    def commit(self) -> Path | None:
        """Return where the earlier files that this run changes or drops were put, if any were."""
        inside = [name for name in self._earlier if ".." not in name and not os.path.isabs(name)]
        present = {name for name in inside if (self._root / name).is_file()}
        written = set(self._written)
        stale = {name for name in present - written if self._root / name not in self._inputs}
        changed = {
            name
            for name in present & written
            if not filecmp.cmp(self._root / name, self._staging / name, shallow=False)
        }
        # All that needs disk space is done before the first earlier file is touched.
        for name in stale | changed:
            (self._staging / SUPERSEDED / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(self._root / name, self._staging / SUPERSEDED / name)
        for name, files in (("during", present | written), ("after", written)):
            manifest = json.dumps({"format": FORMAT, "files": sorted(files)}, indent=0)
            (self._staging / name).write_text(manifest, encoding="utf-8")
        shelves = (self._root / SUPERSEDED / str(number) for number in itertools.count(1))
        shelf = next(path for path in shelves if not path.exists()) if stale | changed else None
        for path in [self._root / name for name in written] + ([shelf] if shelf else []):
            path.parent.mkdir(exist_ok=True)
        with _uninterrupted():
            if shelf:
                os.replace(self._staging / SUPERSEDED, shelf)
            os.replace(self._staging / "during", self._root / MANIFEST)
            for name in stale:
                (self._root / name).unlink()
            for name in self._written:
                os.replace(self._staging / name, self._root / name)
            os.replace(self._staging / "after", self._root / MANIFEST)
        return shelf


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C and a polite kill back until the block is over."""
    caught: list[int] = []
    handlers = {}
    # Only the main thread may set handlers, and only it is interrupted.
    with suppress(ValueError):
        for number in (signal.SIGINT, signal.SIGTERM):
            handlers[number] = signal.signal(number, lambda number, _: caught.append(number))
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for pending in caught[:1]:
            signal.raise_signal(pending)
