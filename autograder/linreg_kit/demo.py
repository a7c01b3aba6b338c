"""Makes a sample class, as Canvas would deliver it, from a course's own typical answers."""

import importlib
import json
import random
from pathlib import Path
from typing import Any

from .course.folder import SUPPORT, Course
from .course.lesson import PLACEHOLDER
from .course.trees import write_tree, zipped
from .outputs.tables import to_csv

CLASS_SIZE = 30
MISTAKE_RATE, LATE_RATE = 0.15, 0.1
# Positions in the class of the student who hands in nothing, and of the one whose upload broke.
ABSENT, TRUNCATED = 7, 19


def with_answers(course: Course, starter: bytes, answers: dict[str, str]) -> dict[str, Any]:
    """Return the student notebook with `answers` in place of their stubs."""
    notebook: dict[str, Any] = json.loads(starter)
    by_stub = {course.reference.stub(name): code for name, code in answers.items()}
    for cell in notebook["cells"]:
        cell["source"] = by_stub.get("".join(cell["source"]), cell["source"])
    return notebook


def make_sample_class(course: Course, starter: bytes, folder: Path) -> tuple[Path, Path]:
    """Write submissions.zip and gradebook.csv, and return their paths."""
    samples: dict[str, Any] = {}
    if (course.root / SUPPORT / "sample_answers.py").is_file():
        with course.importable():
            samples = vars(importlib.import_module("sample_answers"))
    mistakes, notebook = samples.get("MISTAKES", {}), course.settings.notebook
    dice = random.Random(0)
    files = {}
    rows = [
        ["Student", "ID", "SIS Login ID", "Section", f"{course.settings.title} (1)"],
        ["    Points Possible", "", "", "", "20.00"],
    ]
    for number in range(1, CLASS_SIZE + 1):
        rows.append(
            [f"Sample, Student {number:02}", f"{1000 + number}", f"s{number}", "Sample", ""]
        )
        answers = {
            name: dice.choice(mistakes[name])
            if name in mistakes and dice.random() < MISTAKE_RATE
            else course.solution(name)
            for name in course.settings.questions
        }
        text = json.dumps(with_answers(course, starter, answers), indent=1)
        for choices in samples.get("WRITTEN", ()):
            text = text.replace(PLACEHOLDER, dice.choice(choices), 1)
        late = "LATE_" if dice.random() < LATE_RATE else ""
        name = f"samplestudent{number:02}_{late}{1000 + number}_{5000 + number}_{notebook}"
        if number != ABSENT:
            files[name] = text.encode()[: len(text) // 2 if number == TRUNCATED else None]
    write_tree(folder, {"submissions.zip": zipped(files), "gradebook.csv": to_csv(rows)})
    return folder / "submissions.zip", folder / "gradebook.csv"
