"""Builds, self-checks and grades with the installed kit, as its users would, on any platform.

Usage: python tests/walk.py NEW_FOLDER
"""

import csv
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

RIGHT = "def predict(X, w, b):\n    return X @ w + b"
WRONG = "def mse_loss(X, y, w, b):\n    return np.sum((predict(X, w, b) - y) ** 2)"
ENDLESS = "def r2_score(X, y, w, b):\n    while True:\n        pass"
PLOT = "import pandas as pd\npd.Series([1, 2]).plot()"


def command(*arguments):
    subprocess.run([sys.executable, "-m", "linreg_kit", *map(str, arguments)], check=True)


def self_check(built, folder):
    """Return a notebook with one right, one wrong and one endless answer, run as a student would."""
    zipfile.ZipFile(built / "release/student.zip").extractall(folder)
    notebook = nbformat.read(next(folder.glob("*.ipynb")), 4)
    for answer in (RIGHT, WRONG, ENDLESS):
        stub = next(c for c in notebook.cells if c.source.startswith(answer.partition("(")[0]))
        stub.source = answer
    notebook.cells.append(nbformat.v4.new_code_cell(PLOT))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": folder}}).execute()
    shown = {cell.source: json.dumps(cell.get("outputs")) for cell in notebook.cells}
    for name, words in {"predict": "passed", "mse_loss": "averag", "r2_score": "stopped"}.items():
        output = shown[f'grader.check("{name}")']
        assert words in output, output
    return notebook


def grade(course, built, folder, notebook):
    folder.mkdir()
    nbformat.write(notebook, folder / "José.ipynb")
    solved = next((built / "solutions").glob("*.ipynb"))
    (folder / "solved.ipynb").write_bytes(solved.read_bytes())
    # Wine 8 cannot tell another process's CPU time, so there the clock stops the endless answer.
    config = course / "otter_config.json"
    settings = {**json.loads(config.read_bytes()), "limits": {"wall_seconds": 15}}
    config.write_text(json.dumps(settings), encoding="utf-8")
    out = folder.with_name("graded")
    options = ["--unconfined"] if sys.platform == "win32" else []
    # The second run replaces the first one's files.
    for work in (folder / "solved.ipynb", folder):
        command("grade", work, "--course", course, "--out", out, *options)
    with (out / "grades.csv").open(encoding="utf-8-sig") as file:
        totals = {row["student"]: row["total"] for row in csv.DictReader(file)}
    assert totals == {"José": "10", "solved": "100"}, totals


def main(root):
    course, built = root / "my course", root / "demo"
    command("init", course)
    command("demo", "--course", course, "--out", built)
    grade(course, built, root / "handed in", self_check(built, root / "week 3"))
    print(f"Built, self-checked and graded on {sys.platform}, Python {sys.version.split()[0]}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
