"""Makes classes of distinct notebooks, with the questions on which each should lose points."""

import random
import re

import kit

MISTAKE_RATE = 0.4
# A descent needs one loop, over its steps. Any other loop is over rows or features.
_LOOP = re.compile(r"\b(for|while)\b.*[:\])]\s*$|\bmap\(", re.MULTILINE)


def _is_vectorised(answer):
    return len(_LOOP.findall(answer["code"])) <= (answer["function"] == "gradient_descent")


def vectorised(dice):
    """Draw every answer from the samples that do not loop over the data."""
    pool = list(filter(_is_vectorised, kit.samples() + kit.samples("more_answers.toml")))
    right = [answer for answer in pool if answer["verdict"] == "right"]
    wrong = [answer for answer in pool if answer["verdict"] == "wrong"]
    while True:
        drawn = [dice.choice([a for a in right if a["function"] == name]) for name in kit.POINTS]
        mistakes = [dice.choice(wrong)] if dice.random() < MISTAKE_RATE else []
        answers = {answer["function"]: answer["code"] for answer in drawn + mistakes}
        yield {"answers": answers, "loses": [answer["function"] for answer in mistakes]}


def messy(dice):
    while True:
        yield dice.choice(kit.messy_samples())


def make_class(folder, kind, size, seed, saved=None):
    """Write one folder for each student, and return their samples.

    `saved` is an executed notebook, whose outputs each of them carries.
    """
    outputs = {cell["id"]: cell.get("outputs") for cell in saved["cells"]} if saved else {}
    samples = {}
    for number, sample in zip(range(size), kind(random.Random(seed))):
        answers = {**kit.SOLUTIONS, **sample.get("answers", {})}
        distinct = {name: f"{code}\n# {number}" for name, code in answers.items()}
        files = kit.messy(sample | {"answers": distinct})
        for cell in files[kit.NOTEBOOK]["cells"]:
            if outputs.get(cell["id"]):
                cell["outputs"] = outputs[cell["id"]]
        for name, content in files.items():
            kit.save(folder / f"student{number:05}" / name, content)
        samples[f"student{number:05}"] = sample
    return samples
