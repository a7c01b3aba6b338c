"""An accident costs at most the question that it is in, and the message names the cause."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kit
from linreg_kit.supervisor import watchdog
from linreg_kit.wire import Cell
from linreg_kit.worker.statements import split

PREDICT = kit.SOLUTIONS["predict"]
RUNAWAYS = {
    "while True: pass": "time-limit",
    "import time; time.sleep(999)": "time-limit",
    "import signal; signal.signal(signal.SIGXCPU, signal.SIG_IGN); 9 ** 9 ** 99": "time-limit",
    "hoard = []\nwhile True: hoard.append(np.ones(10**6))": "memory-limit",
    "def again(): again()\nagain()": "recursion",
    "exit()": "exit",
    "import os; os._exit(0)": "crash",
    "import ctypes; ctypes.string_at(0)": "crash",
    "input()": "input",
    "import torchvision_2": "missing-package",
    "import itertools\nfor i in itertools.count(): open(f'{i}', 'w').write('x' * 10**6)": "resource-limit",
    "import threading, time\nfor i in range(20): threading.Thread(target=time.sleep, args=[9]).start()\ntime.sleep(9)": "resource-limit",
}


@pytest.mark.parametrize(("code", "diagnosis"), RUNAWAYS.items())
def test_a_runaway_answer_loses_only_its_own_question(mark, code, diagnosis):
    result = mark(kit.notebook(**kit.at_start("predict", code)), cpu_seconds=1)
    status = "review" if diagnosis == "missing-package" else "graded"
    assert (result.total, result.status) == (90, status)
    assert kit.question(result, "predict").mistake == diagnosis


def test_a_hang_is_waited_for_once(mark, monkeypatch):
    stops = []
    monkeypatch.setattr(
        watchdog.Stopped, "__init__", lambda s, e: stops.append(setattr(s, "error", e))
    )
    assert (
        mark(kit.notebook(**kit.at_start("gradient", "while True: pass")), cpu_seconds=1).total
        == 80
    )
    assert len(stops) == 1


def test_the_wall_clock_alone_does_not_settle_a_grade(mark):
    result = mark(kit.notebook(**kit.at_start("r2_score", "while True: pass")), wall_seconds=1)
    assert (result.total, result.status) == (85, "review")


def test_runaway_scratch_cells_cost_nothing_with_a_helper_below_them(mark):
    stubborn = "while True:\n    try: sum(range(10**9))\n    except BaseException: pass"
    glutton = (
        "kept = []\ntry:\n    while True: kept.append(bytearray(10**6))\nexcept MemoryError: pass"
    )
    spinner = "import threading\nthreading.Thread(target=lambda: sum(iter(int, 1))).start()"
    slips = ["def broken(:", "x = input()", "predict(1, 2, 3)", "%%bash\nexit 1"]
    helper = "TWO = len([0, 0])\ndef square(r):\n    return r ** TWO"
    answer = "def mse_loss(X, y, w, b):\n    return np.mean(square(X @ w + b - y))"
    cells = [glutton, spinner, *slips, *RUNAWAYS, stubborn, *["while True: pass"] * 30, helper]
    result = mark(kit.notebook(after=cells, mse_loss=answer))
    assert (result.total, result.status) == (100, "graded")


@pytest.mark.parametrize(
    "cell",
    [
        "from google.colab import drive\ndrive.mount('/content/drive')\n{}",
        "!pip install numpy\n{}",
        "pip install numpy\n{}",
        "%matplotlib inline\n{}\n%timeit predict(1, 2, 3)",
        "%%time\n{}",
        "\n\n%%capture\n{}",
        "{}\nassert predict(X, w, b) == 5\nwhile True: pass",
        "{}\nprint(predict(X, w",
        "note = '''\ndef predict(): pass\n'''\nprint(\n{}",
        "{}\npredict = predict(X_houses, [1, 2], 3)",
        "import seaborn_2, numpy as numeric\ndef predict(X, w, b: Missing):\n    return numeric.dot(X, w) + b",
        "from numpy import *\ndef predict(X, w, b):\n    return sum(X * w, axis=1) + b",
        "K = {{}}\nK['one'] = 1\nONE = K['one']\nONE *= 1\ndef predict(X, w, b):\n    return X @ w * ONE + b",
        "try:\n    from absent import dot\nexcept ImportError:\n    from numpy import dot\npredict = lambda X, w, b: dot(X, w) + b",
        "class Model:\n    dot = staticmethod(np.dot)\ndef mine(X, w, b):\n    return Model.dot(X, w) + b\npredict = mine",
        "import functools\ndef traced(f):\n    return functools.wraps(f)(lambda *a: f(*a))\n@traced\n{}",
        "import matplotlib.pyplot as plt\ndef predict(X, w, b):\n    if len(X) == 7:\n        plt.subplots(1, 3)[1][0].plot(w)\n    print(X_train.shape)\n    return X @ w + b",
        "from tqdm import tqdm\ndef predict(X, w, b):\n    return X @ w + sum(tqdm([b]))",
        "def predict(X, w, b):\n    predict.calls += 1\n    return X @ w + b\npredict.calls = 0",
        "def predict(X, w, b):\n    product = %time X @ w\n    return product + b",
        "  def predict(X, w, b):\n      return X @ w + b\n# Colab runs this",
    ],
)
def test_clutter_beside_a_right_answer_is_harmless(mark, cell):
    assert mark(kit.notebook(predict=cell.format(PREDICT))).total == 100


@pytest.mark.parametrize(
    "cell",
    [
        "from sklearn.metrics import r2_score",
        "from sklearn.metrics import *",
        "np = 5",
        "gradient = gradient(X_houses, y_houses, [0, 0], 0)",
        "mse_loss = 0.53",
        "gd_step = None",
        "del predict",
        kit.COURSE.reference.stub("gradient"),
    ],
)
def test_a_name_reused_elsewhere_does_not_replace_an_answer(mark, cell):
    assert mark(kit.notebook(before=[cell], after=[cell])).total == 100


@pytest.mark.parametrize("cell", ["len = range = float = 2", "import numpy; numpy.mean = None"])
def test_damage_costs_only_where_the_notebooks_own_check_would_see_it(mark, cell):
    assert mark(kit.notebook(after=[cell])).total == 100
    assert "mse_loss" in kit.lost(mark(kit.notebook(before=[cell])))


@pytest.mark.parametrize(
    "cell", ["np = lambda n, p: n * p", "def range(v): pass", "def gap(p, y):\n    return 0"]
)
def test_a_later_function_that_reuses_a_name_does_not_reach_back(mark, cell):
    answer = "def mse_loss(X, y, w, b):\n    return np.mean(gap(X, y, w, b) ** 2)"
    helper = "def gap(X, y, w, b):\n    return predict(X, w, b) - y"
    assert mark(kit.notebook([helper], [cell], mse_loss=answer)).total == 100


def test_a_helper_can_be_corrected_later_or_be_one_answers_own(mark):
    answer = "def mse_loss(X, y, w, b):\n    return np.mean(power(predict(X, w, b) - y))"
    cube, square = (f"def power(r):\n    return r ** {n}\n" for n in (3, 2))
    assert mark(kit.notebook([cube], [square], mse_loss=answer)).total == 100
    assert (
        mark(
            kit.notebook(mse_loss=square + answer, gradient=cube + kit.SOLUTIONS["gradient"])
        ).total
        == 100
    )


def test_a_pasted_log_does_not_use_up_the_retries(mark):
    log = "step 1: gradient [0.1 0.2] loss 3.2\n" * 15_000
    assert mark(kit.notebook(after=[log], **kit.sample("predict-no-bias"))).total == 90


def test_the_last_definition_counts(mark):
    (slip,) = kit.sample("predict-no-bias").values()
    assert mark(kit.notebook(before=[slip])).total == 100
    assert mark(kit.notebook(after=[slip])).total == 90


def test_cells_shuffled_doubled_and_stripped_of_everything_else(mark):
    cells = [*kit.SOLUTIONS.values()] * 2
    random.Random(1).shuffle(cells)
    notebook = kit.bare(*cells)
    notebook["metadata"] = {"kernelspec": {"name": "conda-env-mine"}}
    assert mark(notebook).total == 100


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("def gradient(X, y, w, b)\n    return 0", 1),
        ("%%time\ndef gradient(X, y, w, b):\n    r = (y\n    return r", 3),
        ("def gradient(X, y, w, b):\nr = y\n    return r", 2),
        ("def gradient(X, y, w, b):\n    break", 2),
        ("def gradient(X, y, w, b):\n    r = 1\n    return r.nothing", 3),
    ],
)
def test_an_error_names_the_students_cell_and_line(mark, code, line):
    others = [answer for name, answer in kit.SOLUTIONS.items() if name != "gradient"]
    result = mark(kit.bare("# first", "\n".join([code, *others])))
    assert result.total == 80
    assert f"cell 2, line {line}" in kit.question(result, "gradient").feedback


def test_a_missing_package_at_the_top_of_the_cell_is_named(mark):
    cell = "import torch_2 as t\ndef predict(X, w, b):\n    return t.matmul(X, w) + b"
    assert "needs the package `torch_2`" in mark(kit.notebook(predict=cell)).questions[0].feedback


def test_huge_output_is_dropped(mark):
    noisy = kit.at_start(
        "normal_equation", "import sys; print('x' * 10**7); sys.stderr.write('y' * 10**7)"
    )
    result = mark(kit.notebook(**noisy))
    assert result.total == 100
    assert len(repr(result)) < 20_000


def test_an_answer_in_a_markdown_cell_is_left_to_a_person(mark):
    notebook = kit.notebook(after=["predict = predict(X_line, [1], 0)"])
    next(cell for cell in notebook["cells"] if cell["source"] == PREDICT)["cell_type"] = "markdown"
    result = mark(notebook)
    assert (result.total, result.status) == (90, "review")
    assert "Markdown cell" in result.questions[0].feedback


def test_a_fault_in_a_test_is_not_a_zero(mark, suite, monkeypatch):
    monkeypatch.setattr(suite[2].question, "check", lambda *args, **options: 1 / 0)
    result = mark(kit.notebook())
    assert (result.status, result.total) == ("error", None)


FRAGMENTS = [
    "def f(",
    "):",
    "\n",
    "    ",
    "return",
    "'''",
    "x",
    "=",
    "%%time",
    "!ls",
    "@",
    "[",
    "\\",
    "\0",
]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3)).map("".join))
def test_no_scratch_cell_hides_an_answer(scratch):
    statements, _ = split(Cell(1, f"{PREDICT}\npass\n{scratch}"))
    assert statements[0].binds == {"predict"}
