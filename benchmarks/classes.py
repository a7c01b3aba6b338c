"""Makes classes of distinct notebooks, with the marks that each should get."""

import json
import random

import kit

MISTAKE_RATE = 0.4


def make_class(folder, size, seed, saved=None):
    """Write `size` notebooks, and return for each the questions on which it must lose points.

    Every answer is drawn from the sample answers. `saved` is an executed notebook whose outputs
    each of them carries.
    """
    dice = random.Random(seed)
    pool = kit.samples() + kit.samples("more_answers.toml")
    right = {
        name: [a["code"] for a in pool if a["function"] == name and a["verdict"] == "right"]
        for name in kit.POINTS
    }
    wrong = [answer for answer in pool if answer["verdict"] == "wrong"]
    expected = {}
    for number in range(size):
        answers = {name: dice.choice(right[name]) for name in kit.POINTS}
        mistakes = [dice.choice(wrong)] if dice.random() < MISTAKE_RATE else []
        answers |= {answer["function"]: answer["code"] for answer in mistakes}
        notebook = kit.notebook(**{name: f"# {number}\n{code}" for name, code in answers.items()})
        for cell, executed in zip(notebook["cells"], saved["cells"] if saved else ()):
            if cell["cell_type"] == "code":
                cell["outputs"] = executed["outputs"]
        kit.save(folder / f"student{number:05}.ipynb", json.dumps(notebook, indent=1))
        expected[f"student{number:05}"] = [answer["function"] for answer in mistakes]
    return expected
