"""What a student sees of a check, in a real kernel. `make colab` runs it on Colab's versions."""

import os
import zipfile

import pytest

import kit
from in_a_kernel import NO_KIT, execute, shown

SET_UP = """
import numpy as np, otter, sklearn.metrics
from linreg_lab.checking import ready, show_checks_plainly
grader = otter.Notebook()
show_checks_plainly()
"""
CHECK, RIGHT = 'grader.check("predict")', kit.SOLUTIONS["predict"]


def predict(*lines):
    return "\n    ".join(["def predict(X, w, b):", *lines])


ENDLESS = predict("print('starting')", "while True: b += 1")
# By name: the cells to run, and what the last of them shows.
STORIES = {
    "syntax error, in a new kernel": ([predict("return (X"), CHECK], ["syntax error at cell In["]),
    "error above it, in a new kernel": ([f"1 / 0\n{RIGHT}", CHECK], ["was not checked"]),
    "timed, in a new kernel": ([f"%%timeit -n1 -r1\n{RIGHT}", CHECK], ["`%%timeit` throws away"]),
    "untouched": ([predict("raise NotImplementedError"), CHECK], ["is not written yet"]),
    "syntax error over a stub": (
        [predict("return (X @ w + b"), CHECK],
        ["syntax error at cell In["],
    ),
    "mended": ([RIGHT, CHECK], ["predict passed."]),
    "syntax error over a pass": ([RIGHT.replace("):", ")", 1), CHECK], ["syntax error", "line 1"]),
    "not ready after it": (["ready('predict')"], ["Waiting for predict"]),
    "error above the definition": ([f"1 / 0\n{RIGHT}", CHECK], ["stopped with ZeroDivisionError"]),
    "error below the definition": ([f"{RIGHT}\n1 / 0", CHECK], ["predict passed."]),
    "timed": ([f"%%timeit -n1 -r1\n{RIGHT}", CHECK], ["`%%timeit` throws away"]),
    "a helper's cell": (
        [
            "def f(X, w):\n    return X @ w",
            predict("return f(X, w) + b"),
            "def f(X, w):\nreturn 0",
            CHECK,
        ],
        ["syntax error", "line 2"],
    ),
    "raises": (
        [predict("scores = X * w", "return scores @ X"), CHECK],
        ["raised ValueError at cell In[", "# scores = [[2, -3], [4, -1], [6, -2]], shape (3, 2)"],
    ),
    "endless": ([ENDLESS, CHECK], ["time limit", "line 3", "while True", "printed:\n    starting"]),
    "endless, in ready": (["ready('predict')"], ["Waiting for predict", "line 3", "starting"]),
    "swallows the stop": (
        [predict("while True:", "    try: b += abs(1)", "    except: pass"), CHECK],
        ["time limit"],
    ),
    "fills the memory": (
        [predict("kept = []", "while True: kept.append(np.ones(10**6))"), CHECK],
        ["was stopped at the", "line 3"],
    ),
    "breakpoint": ([predict("breakpoint()", "return X @ w + b"), CHECK], ["passed.", "breakpoint"]),
    "input": ([predict("input()", "return X @ w + b"), CHECK], ["Nobody can type"]),
    "package": (
        [predict("import zmq", "return X @ w + b"), CHECK],
        ["predict passed.", "package `zmq`, which the grader does not have"],
    ),
    "file": (
        [predict("open('notes.txt').close()", "return X @ w + b"), CHECK],
        ["predict passed.", "reads the file `notes.txt`"],
    ),
    "own module": (
        ["from mine import predict", CHECK],
        ["predict passed.", "uses your `mine.py`. Hand that in"],
    ),
    "only what the grader has": (
        [
            "import math, scipy.linalg, pandas as pd\nfrom linreg_lab import datasets",
            predict(
                "math.pi, scipy.linalg, pd, sklearn, datasets, open('data/README.md').close()",
                "return X @ w + b",
            ),
            "def mse_loss(X, y, w, b):\n    return y.nothing",
            "grader.check_all()",
        ],
        ["predict passed.", "raised AttributeError"],
    ),
    "another folder": ([RIGHT, "%cd ..", CHECK], ["predict passed."]),
    "all, in another folder": (["grader.check_all()"], ["predict passed.", "gradient has not"]),
}
if version := os.environ.get("EXPECTED_IPYTHON"):
    STORIES["version"] = ["import IPython; IPython.__version__"], [version]


@pytest.fixture(scope="module")
def seen(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("student") / "lab"
    zipfile.ZipFile(release.student_zip).extractall(folder)
    kit.save(folder / "notes.txt", "")
    kit.save(folder / "mine.py", RIGHT)
    notebook = kit.bare(NO_KIT, SET_UP)
    last = {}
    for name, (sources, _) in STORIES.items():
        notebook["cells"] += map(kit.code_cell, sources)
        for cell in notebook["cells"][-len(sources) : -1]:
            cell["metadata"]["tags"] = ["raises-exception"]
        last[name] = len(notebook["cells"]) - 1
    cells = execute(notebook, folder).cells
    return {name: shown(cells[position]) for name, position in last.items()}


def test_each_mistake_is_explained(seen):
    for name, (_, expected) in STORIES.items():
        for text in expected:
            assert text in seen[name], name


def test_there_is_no_other_warning(seen):
    warned = {name for name, text in seen.items() if "Warning" in text}
    assert warned == {"breakpoint", "package", "file", "own module"}
