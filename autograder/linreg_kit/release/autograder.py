"""The files of the autograder zip, which serves both Gradescope and stock `otter run`."""

from ..course.folder import GRADESCOPE, PACKAGE, PACKAGED, SUPPORT, TESTS, Course
from ..course.migration import with_kit_files
from ..course.settings import FILE_NAME
from ..course.suite import TestFile
from ..course.trees import Files, read_tree

# Stock Otter copies `files/` beside the notebook and runs the tests there. One line, so that the
# line numbers in its messages stay close to the course's.
_OTTER_PRELUDE = (
    "import os, sys; sys.path[:0] = [p for p in map(os.path.abspath, {!r}) if p not in sys.path]\n"
).format([".", *(f"linreg_kit/{PACKAGED}/{part}" for part in (TESTS, SUPPORT, "solutions"))])


def autograder_files(course: Course, suite: list[TestFile], release: Files) -> Files:
    kit = {n: c for n, c in read_tree(PACKAGE).items() if not n.startswith(f"{PACKAGED}/")}
    kit |= {f"{PACKAGED}/{name}": content for name, content in course.files().items()}
    files = with_kit_files("gradescope", read_tree(course.root / GRADESCOPE))
    files[FILE_NAME] = (course.root / FILE_NAME).read_text(encoding="utf-8-sig").encode()
    files |= {f"files/linreg_kit/{name}": content for name, content in kit.items()}
    # What the notebook imports, since stock Otter runs all of it.
    files |= {
        f"files/{n}": c for n, c in release.items() if "/" in n and not n.startswith("tests/")
    }
    for file in suite:
        source = course.test_file(file.name).read_text(encoding="utf-8-sig")
        points = f"\n\npoints = {[case.points for case in file.cases]}\n"
        # Otter reads these in the locale's encoding.
        text = _OTTER_PRELUDE + source + points
        files[f"tests/{file.name}.py"] = text.encode("ascii", "backslashreplace")
    return files
