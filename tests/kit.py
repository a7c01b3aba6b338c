"""What the tests share: the course, sample answers, and ways to make notebooks and run commands."""

import csv
import json
import os
import subprocess
import sys
import textwrap
from functools import cache
from pathlib import Path

import tomli

from linreg_kit.course.folder import open_course
from linreg_kit.course.trees import zipped
from linreg_kit.demo import with_answers

ROOT = Path(__file__).resolve().parents[1]
COURSE = open_course(ROOT)
NOTEBOOK = COURSE.settings.notebook
POINTS = COURSE.settings.questions
SOLUTIONS = {name: COURSE.solution(name) for name in POINTS}


@cache
def samples(file="answers.toml"):
    return tomli.loads((ROOT / "tests" / file).read_text(encoding="utf-8"))["answer"]


@cache
def messy_samples(file="notebooks.toml"):
    return tomli.loads((ROOT / "tests" / file).read_text(encoding="utf-8"))["notebook"]


def sample(id_):
    answer = next(
        answer for answer in samples() + samples("more_answers.toml") if answer["id"] == id_
    )
    return {answer["function"]: answer["code"]}


def code_cell(source):
    return {
        "cell_type": "code",
        "metadata": {},
        "source": source,
        "outputs": [],
        "execution_count": None,
    }


def notebook(before=(), after=(), **answers):
    """Return the released notebook, solved except for `answers`. None leaves a stub."""
    written = {name: code for name, code in {**SOLUTIONS, **answers}.items() if code is not None}
    filled = with_answers(COURSE, (ROOT / "assignment" / NOTEBOOK).read_bytes(), written)
    filled["cells"] = [*map(code_cell, before), *filled["cells"], *map(code_cell, after)]
    for number, cell in enumerate(filled["cells"]):
        cell.setdefault("id", f"added-{number}")
    return filled


def messy(sample):
    """Return the files of an entry in notebooks.toml, whose `before` cells stand above `predict`."""
    answers = sample.get("answers", {})
    filled = notebook(after=sample.get("after", ()), **answers)
    sources = [cell["source"] for cell in filled["cells"]]
    first = sources.index(answers.get("predict", SOLUTIONS["predict"]))
    added = [code_cell(code) | {"id": f"b{n}"} for n, code in enumerate(sample.get("before", ()))]
    filled["cells"][first:first] = added
    return {NOTEBOOK: filled, **sample.get("files", {})}


def bare(*sources):
    return {
        "cells": list(map(code_cell, sources)),
        "metadata": {},
        "nbformat": 4,
        "nbformat_minor": 4,
    }


def blank():
    return notebook(**dict.fromkeys(POINTS))


def as_bytes(content):
    if isinstance(content, dict):
        content = json.dumps(content, indent=1)
    return content.encode() if isinstance(content, str) else content


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_bytes(content))
    return path


def scores(result):
    return {question.name: question.score for question in result.questions}


def question(result, name):
    return next(question for question in result.questions if question.name == name)


def lost(result):
    return [question.name for question in result.questions if question.score < question.possible]


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def environment(**changes):
    """Commands find this environment's `python3`, kernel and scripts first."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return {**os.environ, "PATH": path, **changes}


def run(*command, cwd=None, check=True, **variables):
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=environment(**variables),
        capture_output=True,
        encoding="utf-8",
        timeout=1800,
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def cli(*arguments, **options):
    return run(sys.executable, "-m", "linreg_kit", *arguments, **options)


def otter_run(autograder_zip, content, folder):
    """Grade with stock Otter, and return its results.json."""
    path = save(folder / "submission.ipynb", content)
    run("otter", "run", "-a", autograder_zip, "-o", folder, "--no-logo", path, cwd=folder)
    return json.loads((folder / "results.json").read_bytes())


def scores_in(document):
    return {test["name"]: test["score"] for test in document["tests"] if "score" in test}


def archive(files):
    return zipped({name: as_bytes(content) for name, content in files.items()})


def at_start(name, code):
    """Return the right answer to `name`, with `code` as its first statement."""
    signature, body = SOLUTIONS[name].split("\n", 1)
    return {name: f"{signature}\n{textwrap.indent(code, '    ')}\n{body}"}
