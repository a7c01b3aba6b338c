"""Generated notebooks run in real IPython and in the grader. What passes there must pass here."""

import json
import os
import random
import sys

import kit

NOTEBOOKS = int(os.environ.get("DIFFERENTIAL_NOTEBOOKS", "60"))
RIGHT = [
    "def predict(X, w, b):\n    return dot(X, w) + b",
    "def gap(X, y, w, b):\n    return predict(X, w, b) - y",
    "def mse_loss(X, y, w, b):\n    return sum(gap(X, y, w, b) ** POWER) / len(y)",
    "def gradient(X, y, w, b):\n    r = gap(X, y, w, b)\n    return K['f'] * X.T @ r / len(y), Two.n * r.mean()",
    "r2_score = lambda X, y, w, b: 1 - mse_loss(X, y, w, b) / max(np.var(y), 0)",
    "from numpy import dot",
    "POWER = 2",
    "K = {'f': 2}",
    "class Two:\n    n = 2",
]
RIVALS = [
    "def predict(X, w, b):\n    return X @ w",
    "def predict(X, w, b):\n    return X @ w + b",
    "def gap(X, y, w, b):\n    return y - predict(X, w, b)",
    "def mse_loss(X, y, w, b) -> Missing:\n    return 0",
    "def sum(values):\n    return 0",
    "first = predict\ndef predict(X, w, b):\n    return first(X, w, b)",
    kit.COURSE.reference.stub("predict"),
    "POWER = 3",
    "POWER -= 1",
    "K['f'] = 1",
    "K.update(f=2)",
    "Two.n = 1",
    "gap = 0.5",
    "sum = 0",
    "del sum",
    "np = 5",
    "import numpy as np",
    "from numpy import *",
    "from numpy import gradient, outer as dot",
    "for POWER in (1, 2):\n    pass",
    "if False:\n    def gradient(X, y, w, b):\n        return 0",
    "gradient = gradient(np.eye(2), np.ones(2), np.ones(2), 0)",
]
SCRATCH = ["1 / 0", "print(undefined)", "import absent_2", "print(", "%time x = 1", "x = [1] * 9"]
OPENINGS = ["", "", "", "", "%%time\n", "%%capture\n", "# a note\n\n"]


def generated(seed):
    dice = random.Random(seed)
    pieces = RIGHT + dice.choices(RIGHT, k=4) + dice.choices(RIVALS, k=5)
    pieces += dice.choices(SCRATCH, k=3)
    dice.shuffle(pieces)
    cells = ["import numpy as np"]
    while pieces:
        size = dice.choice([1, 1, 2, 3])
        cells.append(dice.choice(OPENINGS) + "\n".join(pieces[:size]))
        del pieces[:size]
    return cells


def test_no_answer_passes_in_ipython_and_fails_the_public_case_here(mark, release, tmp_path):
    notebooks = [generated(seed) for seed in range(NOTEBOOKS)]
    script, cells = kit.ROOT / "tests/in_ipython.py", tmp_path / "cells.json"
    kit.save(cells, json.dumps(notebooks))
    ran = kit.run(
        sys.executable, script, cells, cwd=release.notebook.parent, IPYTHONDIR=str(tmp_path)
    )
    verdicts = json.loads(ran.stdout)
    # The generator must give both passes and failures, or this would prove nothing.
    assert NOTEBOOKS < sum(map(len, verdicts)) < 3 * NOTEBOOKS
    for cells, passed in zip(notebooks, verdicts, strict=True):
        if passed:
            result = mark(kit.bare(*cells))
            failed = [name for name in passed if kit.question(result, name).public_feedback]
            assert not failed, "\n-----\n".join(cells)
