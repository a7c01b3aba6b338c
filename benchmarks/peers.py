"""Stock Otter and nbgrader, set up to grade the same notebooks with the same checks."""

import copy
import json
import os
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor

import kit


def otter_run(autograder_zip, notebooks, folder, at_once):
    """Return the questions on which each notebook lost points."""

    def grade(path):
        tests = kit.otter_run(autograder_zip, path.read_bytes(), folder / path.stem)["tests"]
        return [test["name"] for test in tests[1:] if test["score"] < test["max_score"]]

    with ThreadPoolExecutor(at_once) as pool:
        return dict(zip((path.stem for path in notebooks), pool.map(grade, notebooks)))


_TEST_CELL = """\
from otter.test_files.exception_test import ExceptionTestFile
checks = ExceptionTestFile.from_file("tests/{name}.py")
checks.run(globals())
assert checks.score == checks.possible"""


def _with_test_cells(notebook):
    """Put a graded cell for each question in place of the self-checks, which Otter skips too."""
    notebook = copy.deepcopy(notebook)
    notebook["cells"] = [c for c in notebook["cells"] if "tags" not in c["metadata"]]
    for name, points in kit.POINTS.items():
        cell = kit.code_cell(_TEST_CELL.format(name=name)) | {"id": name}
        flags = {"grade": True, "locked": True, "solution": False, "task": False}
        cell["metadata"]["nbgrader"] = flags | {
            "grade_id": name,
            "points": points,
            "schema_version": 3,
        }
        notebook["cells"].append(cell)
    return notebook


def prepare_nbgrader(autograder_zip, notebooks, folder):
    """Make an nbgrader course in which every one of `notebooks` has been handed in."""
    source = folder / "source" / "lab"
    zipfile.ZipFile(autograder_zip).extractall(folder / "zip")
    shutil.copytree(folder / "zip" / "files", source)
    shutil.copytree(folder / "zip" / "tests", source / "tests")
    kit.save(source / "lab.ipynb", _with_test_cells(kit.notebook()))
    _with_nbgrader(folder, "nbgrader", "generate_assignment", "lab")
    released = json.loads((folder / "release/lab/lab.ipynb").read_bytes())["cells"]
    for path in notebooks:
        notebook = _with_test_cells(json.loads(path.read_bytes()))
        notebook["cells"][-len(kit.POINTS) :] = released[-len(kit.POINTS) :]
        kit.save(folder / "submitted" / path.stem / "lab" / "lab.ipynb", notebook)


def _with_nbgrader(folder, *command):
    path = os.pathsep.join([str(kit.ROOT / ".venv/nbgrader/bin"), os.environ["PATH"]])
    return kit.run(*command, cwd=folder, PATH=path)


def nbgrader(folders):
    """Grade several courses at once, since nbgrader itself grades one notebook at a time."""
    with ThreadPoolExecutor(len(folders)) as pool:
        list(
            pool.map(lambda folder: _with_nbgrader(folder, "nbgrader", "autograde", "lab"), folders)
        )


_PRINT_LOSSES = """\
import json, nbgrader.api
graded = nbgrader.api.Gradebook("sqlite:///gradebook.db").notebook_submissions("lab", "lab")
print(json.dumps({
    one.student.id: [g.name for g in one.grades if g.score < g.max_score] for one in graded
}))"""


def nbgrader_losses(folder):
    return json.loads(_with_nbgrader(folder, "python", "-c", _PRINT_LOSSES).stdout)
