"""An output folder whose files change together, and in which nothing is ever lost."""

import filecmp
import itertools
import os
import shutil
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from pathlib import Path

import filelock
import msgspec

from ..course.trees import write_tree
from ..errors import KitError
from ..grading import marks
from ..grading.record import Memory
from ..grading.upload import ANY_COLUMN

MANIFEST = ".linreg-kit.json"
FORMAT = 2
SUPERSEDED = "superseded"
CLASS_FILES = (
    *("grades.csv", marks.FILE_NAME, "upload.csv", "report.html", "marking.html"),
    *("canvas_feedback.zip", "moodle_feedback.zip"),
)
_LOCK, _STAGING = ".linreg-kit.lock", ".linreg-kit-staging"


class Manifest(msgspec.Struct):
    format: int
    files: list[str]
    # Keeps this class's unsaved marks apart from another's in the browser's storage.
    id: str = ""
    # See `Upload`.
    uploaded: dict[str, dict[str, list[float]]] = {}
    # See `roster.keep_ids`.
    students: dict[str, str] = {}
    # The last run's submissions, by `relative_name`.
    inputs: list[str] = []
    # A digest of each student's work, as last graded without being held back by `Forgotten`.
    graded: dict[str, str] = {}
    memory: Memory = msgspec.field(default_factory=Memory)


def own_paths(root: Path) -> list[Path]:
    """Return what an earlier run put in `root`, which is not to be mistaken for submissions."""
    names = (*CLASS_FILES, "results", "feedback", SUPERSEDED) if (root / MANIFEST).exists() else ()
    return [root / name for name in names]


@contextmanager
def open_folder(root: Path, inputs: Iterable[Path], possible: float) -> Iterator["OutputFolder"]:
    root.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(root / _LOCK).acquire(timeout=0)
    except filelock.Timeout:
        raise KitError(f"Another run is writing to {root}. Try again when it has ended.") from None
    with lock:
        shutil.rmtree(root / _STAGING, ignore_errors=True)
        try:
            yield OutputFolder(root, inputs, _read_manifest(root, possible))
        finally:
            shutil.rmtree(root / _STAGING, ignore_errors=True)


def _read_manifest(root: Path, possible: float) -> Manifest:
    try:
        manifest = msgspec.json.decode((root / MANIFEST).read_bytes(), type=Manifest)
    except FileNotFoundError:
        return Manifest(FORMAT, [])
    except msgspec.DecodeError:
        raise KitError(f"{root / MANIFEST} is damaged. Use another --out folder.") from None
    if manifest.format > FORMAT:
        raise KitError(f"A later release of linreg-kit wrote {root}. Upgrade this one.")
    if manifest.format == 1 and "upload.csv" in manifest.files:
        # That file also repeats grades that people set. Only the scores of results/ were ours.
        shares = manifest.uploaded.setdefault(ANY_COLUMN, {})
        for path in [*sorted(root.glob(f"{SUPERSEDED}/*/results/*.json")), *root.glob("results/*")]:
            with suppress(OSError, ValueError, KeyError, TypeError, msgspec.DecodeError):
                share = msgspec.json.decode(path.read_bytes())["score"] / possible
                shares.setdefault(path.stem, []).append(share)
    return manifest


class OutputFolder:
    """Files are written beside their places, and moved in only when all of them are complete."""

    def __init__(self, root: Path, inputs: Iterable[Path], manifest: Manifest) -> None:
        self._root, self._inputs = root, {path.resolve() for path in inputs}
        self._staging, self.manifest = root / _STAGING, manifest
        self._written: list[str] = []
        # marks.csv is read before it is replaced, so it may be a person's from the start.
        self._earlier = {*manifest.files, marks.FILE_NAME}
        self._marks_as_read, self._memory_as_read = self._marks(), deepcopy(manifest.memory)

    def _marks(self) -> bytes:
        path = self._root / marks.FILE_NAME
        return path.read_bytes() if path.exists() else b""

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

    def _prepare(self) -> tuple[set[str], set[str]]:
        """Do all that needs disk space or may be refused. Return the files to drop, and to add."""
        inside = [name for name in self._earlier if ".." not in name and not os.path.isabs(name)]
        present = {name for name in inside if (self._root / name).is_file()}
        written = set(self._written)
        stale = {name for name in present - written if self._root / name not in self._inputs}
        changed = {
            name
            for name in present & written
            if not filecmp.cmp(self._root / name, self._staging / name, shallow=False)
        }
        for name in stale | changed:
            (self._staging / SUPERSEDED / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(self._root / name, self._staging / SUPERSEDED / name)
            # On Windows this fails while a spreadsheet has the file open.
            os.replace(self._root / name, self._root / name)
        # Until marks.csv is in place, the manifest must not say that any new row was taken in.
        during = msgspec.structs.replace(self.manifest, memory=self._memory_as_read)
        for name, manifest, files in (
            ("during", during, present | written),
            ("after", self.manifest, written),
        ):
            manifest.format, manifest.files = FORMAT, sorted(files)
            (self._staging / name).write_bytes(msgspec.json.encode(manifest, order="sorted"))
        if self._marks() != self._marks_as_read:
            raise KitError(f"{marks.FILE_NAME} was edited during this run. Run it again.")
        return stale, (written - present) | changed

    def commit(self) -> Path | None:
        """Return where the earlier files that this run changes or drops were put, if any were."""
        stale, new = self._prepare()
        shelves = (self._root / SUPERSEDED / str(number) for number in itertools.count(1))
        shelf = None
        if (self._staging / SUPERSEDED).exists():
            shelf = next(path for path in shelves if not path.exists())
        for path in [self._root / name for name in new] + ([shelf] if shelf else []):
            path.parent.mkdir(exist_ok=True)
        with _uninterrupted():
            if shelf:
                os.replace(self._staging / SUPERSEDED, shelf)
            os.replace(self._staging / "during", self._root / MANIFEST)
            for name in stale:
                (self._root / name).unlink()
            for name in sorted(new):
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
