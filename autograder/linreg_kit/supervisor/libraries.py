"""Works out which files a worker may read: Python's libraries, less anything secret among them."""

import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path

SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/usr/share/zoneinfo"),
    *("/etc/ld.so.cache", "/dev/urandom", "/System/Library", "/opt/homebrew/Cellar"),
)


def import_path() -> list[str]:
    """Return `sys.path` without the current folder, or any other that holds a user's own code."""
    trusted = [sysconfig.get_path("stdlib"), sysconfig.get_path("platstdlib")]
    trusted += [*site.getsitepackages(), site.getusersitepackages(), f"{sys.base_prefix}/DLLs"]
    # Also covers `pip install --target` and other layouts that `site` does not know.
    trusted += [str(Path(find_spec("numpy").origin).parents[1])]  # type: ignore[union-attr,arg-type]
    folders = [Path(entry).resolve() for entry in sys.path if entry]
    inside = [Path(folder).resolve() for folder in trusted]
    return [str(f) for f in folders if f in inside or f.name == "lib-dynload"]


def readable(secrets: Iterable[Path]) -> list[str]:
    folders = [Path(entry) for entry in import_path()]
    roots = {Path(path).resolve() for path in (*SYSTEM, f"{sys.base_prefix}/lib")} | {*folders}
    hidden = {path.resolve() for path in secrets}
    # Any installed copy of the kit carries the reference, whichever copy is running now.
    sites = [*folders, *(p for root in roots for p in root.glob("python3*/*-packages"))]
    hidden.update(path for folder in sites if (path := folder / "linreg_kit").exists())
    above = {parent for path in hidden for parent in path.parents}
    return sorted({str(path) for root in roots for path in _without(root, hidden, above)})


def _without(path: Path, hidden: set[Path], above: set[Path]) -> Iterator[Path]:
    """Cover `path` with the fewest entries that leave out everything in `hidden`."""
    if path in above:
        for entry in os.scandir(path):
            if not entry.is_symlink():
                yield from _without(Path(entry.path), hidden, above)
    elif path not in hidden and path.exists():
        yield path
