"""Makes classes of distinct notebooks, with the questions on which each should lose points."""

import random
import re

import kit
from linreg_kit.course.lesson import PLACEHOLDER

MISTAKE_RATE = 0.4
GUESS = "slope=0.5"
# For written answers that all differ, which is the most work for the marking page.
WORDS = re.findall(r"[a-z]+", (kit.ROOT / "solutions/lesson.md").read_text(encoding="utf-8"))
EXPERIMENTS = [
    "print(predict(X_houses, np.array([2, -1]), 3))",
    "w, b = normal_equation(X_train, y_train)\nprint(r2_score(X_test, y_test, w, b))",
    "housing.corr()",
    "%timeit normal_equation(X_line, y_line)",
    "model = LinearRegression().fit(X_train, y_train)\nprint(model.score(X_test, y_test))",
    "import matplotlib.pyplot as plt\nplt.scatter(X_line, y_line)\nplt.show()",
    "import matplotlib.pyplot as plt\nfor lr in (0.01, 0.1):\n"
    "    history = gradient_descent(X_line, y_line, lr, 100, record=True)[2]\n"
    "    plt.plot([loss for _, _, loss in history])",
]
# A descent needs one loop, over its steps. Any other loop is over rows or features.
_LOOP = re.compile(r"\b(for|while)\b.*[:\])]\s*$|\b(map|apply_along_axis)\(", re.MULTILINE)
_EXTRAS = re.compile(r"(?m)^(?!def )[^\s#]|\bimport\b")


def _is_vectorised(answer):
    return len(_LOOP.findall(answer["code"])) <= (answer["function"] == "gradient_descent")


def plain(dice):
    """Vectorised answers that are nothing but functions, and import nothing."""
    return _drawn(
        dice, lambda answer: _is_vectorised(answer) and not _EXTRAS.search(answer["code"])
    )


def varied(dice):
    """Any vectorised answers, with their classes, decorators and calls to scikit-learn."""
    return _drawn(dice, _is_vectorised)


def curious(dice):
    """Plain answers from students who also experiment, half of them in one to three cells."""
    for sample in plain(dice):
        yield sample | {"after": dice.sample(EXPERIMENTS, dice.choice([0, 0, 0, 1, 2, 3]))}


def _drawn(dice, suits):
    pool = list(filter(suits, kit.samples() + kit.samples("more_answers.toml")))
    right = [answer for answer in pool if answer["verdict"] == "right"]
    wrong = [answer for answer in pool if answer["verdict"] == "wrong"]
    while True:
        drawn = [dice.choice([a for a in right if a["function"] == name]) for name in kit.POINTS]
        mistakes = [dice.choice(wrong)] if dice.random() < MISTAKE_RATE else []
        answers = {answer["function"]: answer["code"] for answer in drawn + mistakes}
        yield {"answers": answers, "loses": [answer["function"] for answer in mistakes]}


def messy(dice):
    """The labelled notebooks, which were written to find a grader's weak spots."""
    while True:
        yield dice.choice(kit.messy_samples())


def make_class(folder, kind, size, seed, saved=None):
    """Write one folder for each student, and return their samples.

    `saved` is an executed notebook, whose outputs each of them carries.
    """
    outputs = {cell["id"]: cell.get("outputs") for cell in saved["cells"]} if saved else {}
    samples, dice = {}, random.Random(seed)
    for number, sample in zip(range(size), kind(dice)):
        answers = {**kit.SOLUTIONS, **sample.get("answers", {})}
        distinct = {name: f"{code}\n# {number}" for name, code in answers.items()}
        files = kit.messy(sample | {"answers": distinct})
        for cell in files[kit.NOTEBOOK]["cells"]:
            if PLACEHOLDER in "".join(cell["source"]):
                cell["source"] = " ".join(dice.choices(WORDS, k=40))
            # The lesson asks students to try other lines in its first picture.
            if GUESS in (source := "".join(cell["source"])):
                cell["source"] = source.replace(GUESS, f"slope={dice.uniform(1, 3):.1f}")
            if outputs.get(cell["id"]):
                cell["outputs"] = outputs[cell["id"]]
        for name, content in files.items():
            kit.save(folder / f"student{number:05}" / name, content)
        samples[f"student{number:05}"] = sample
    return samples
