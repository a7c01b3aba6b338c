import json
import linecache
import os
import shutil
import sys
from contextlib import ExitStack
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import settings
from msgspec import structs

import kit
import linreg_kit
from linreg_kit.course.suite import load_suite
from linreg_kit.grading.submission import Marker
from linreg_kit.intake.entries import file_entry
from linreg_kit.supervisor.client import open_nursery

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def suite():
    return load_suite(kit.COURSE)


@pytest.fixture(scope="session")
def marker_for(suite):
    with ExitStack() as stack:

        @cache
        def marker(confinement="full", **limits):
            limits = structs.replace(kit.COURSE.settings.limits, **limits)
            course = replace(
                kit.COURSE, settings=structs.replace(kit.COURSE.settings, limits=limits)
            )
            return Marker(course, suite, stack.enter_context(open_nursery(course, confinement, [])))

        yield marker


@pytest.fixture
def mark(marker_for, tmp_path):
    """Grade one file's content, with any limits changed."""

    def grade(content, name="student.ipynb", **options):
        return marker_for(**options).mark([file_entry(kit.save(tmp_path / name, content))])

    return grade


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    return linreg_kit.build(tmp_path_factory.mktemp("built"), course=kit.ROOT, run_notebooks=False)


@pytest.fixture
def course(tmp_path):
    """An editable copy of the course."""

    class Editable:
        root = linreg_kit.init(tmp_path / "course").root

        def replace(self, file, old, new):
            text = (self.root / file).read_text(encoding="utf-8")
            assert old in text
            (self.root / file).write_text(text.replace(old, new, 1), encoding="utf-8")

        def configure(self, **changes):
            path = self.root / "otter_config.json"
            path.write_text(json.dumps({**json.loads(path.read_bytes()), **changes}))

    editable, settings = Editable(), kit.COURSE.settings
    # Otherwise the tests' notebooks would be another course's.
    editable.configure(course_id=settings.course_id, hidden_seed=settings.hidden_seed)
    return editable


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    program = shutil.which("google-chrome") or shutil.which("chromium")
    if not program and not os.environ.get("CI"):
        pytest.skip("needs Chromium or Chrome on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program).new_page()


@pytest.fixture(scope="session")
def self_check():
    """Run the released self-check on some answers, and return its `Mistake` or None."""
    sys.path.insert(0, str(kit.ROOT / "assignment"))
    from selfcheck.attempt import self_check
    from selfcheck.examples import SPECS

    def check(name, **answers):
        env = {"__name__": "__main__", "np": np, "y_train": np.ones(99)}
        for code in (
            kit.COURSE.reference.function("gd_step"),
            *{**kit.SOLUTIONS, **answers}.values(),
        ):
            # As IPython does, so that a check can quote the lines.
            file = f"<cell {hash(code)}>"
            linecache.cache[file] = (0, None, code.splitlines(True), file)
            exec(compile(code, file, "exec"), env)
        try:
            self_check(env, SPECS[name])
        except AssertionError as mistake:
            return mistake
        return None

    yield check
    sys.path.remove(str(kit.ROOT / "assignment"))
