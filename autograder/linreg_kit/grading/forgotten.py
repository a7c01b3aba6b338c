"""Keeps an input that was left off the command from undoing the work that it brought."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..course.trees import relative_name
from ..intake.entries import Entry
from ..outputs.folder import Manifest
from .final import for_review
from .marks import TOTAL, work_in
from .results import Result, first_few


class Forgotten:
    """Compares a run with the last one into its folder, and brings the manifest up to date."""

    def __init__(self, manifest: Manifest, root: Path, inputs: Sequence[Path]) -> None:
        self._manifest, given = manifest, set(inputs)
        earlier = {name: (root / name).resolve() for name in manifest.inputs}
        # An input that has since been deleted was not merely forgotten.
        self._left_out = {
            name: path.name
            for name, path in earlier.items()
            if path.exists() and given.isdisjoint([path, *path.parents])
        }
        self._kept = given & set(earlier.values())
        self._shown = first_few(list(self._left_out.values()), 3)
        manifest.inputs = sorted(relative_name(path, root) for path in inputs)

    def notices(self, has_gradebook: bool) -> Iterator[str]:
        if self._left_out:
            yield f"These grades are without {self._shown}, which the last run had."
        if "upload.csv" in self._manifest.files and not has_gradebook:
            yield "The last run had --gradebook. This one lacks its names, groups and lateness."

    def checked(self, result: Result, entries: Sequence[Entry]) -> Result:
        """Hold back a grade whose work has changed, although it is from an input that was kept."""
        if result.total is None:
            return result
        work, graded = work_in(result)[TOTAL], self._manifest.graded
        changed = graded.get(result.student, work) != work
        if not (self._left_out and changed and all(map(self._was_given, entries))):
            graded[result.student] = work
            return result
        # So that the next run holds it back too.
        self._manifest.inputs = sorted({*self._manifest.inputs, *self._left_out})
        note = (
            f"Later work had replaced this. Give {self._shown} again or, to let this work stand, "
            "move that away."
        )
        return for_review(result, note, provisional=True)

    def _was_given(self, entry: Entry) -> bool:
        path = Path(str(entry.source)).resolve()
        return not self._kept.isdisjoint([path, *path.parents])
