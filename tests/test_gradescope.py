"""`run_autograder` from the built zip, in a mock of Gradescope's folders."""

import json
import os
import re
import shutil
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from otter.run import AutograderConfig
from otter.test_files import GradingResults

import kit
from linreg_kit.course.lesson import PLACEHOLDER
from linreg_kit.course.settings import LatePolicy, Settings
from linreg_kit.grading.lateness import days_counted, overdue

DUE = "2031-03-04T23:59:00.000000-08:00"
WRITTEN = [f"Written question {number}" for number in (1, 2, 3)]
SELF_TEST = ("-m", "linreg_kit.gradescope", "--self-test")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")


@pytest.fixture
def gradescope(release, tmp_path):
    root = tmp_path / "autograder"
    zipfile.ZipFile(release.autograder_zip).extractall(root / "source")
    shutil.copy(root / "source/run_autograder", root)

    def submit(files, settings=None, metadata=None, prefix=(), **variables):
        shutil.rmtree(root / "submission", ignore_errors=True)
        for name, content in files.items():
            kit.save(root / "submission" / name, content)
        config = root / "source/otter_config.json"
        kit.save(config, {**json.loads(config.read_bytes()), **(settings or {})})
        kit.save(root / "submission_metadata.json", metadata or {})
        submit.output = kit.run(*prefix, "bash", "run_autograder", cwd=root, **variables).stdout
        return json.loads((root / "results/results.json").read_bytes())

    submit.root = root
    return submit


def by_name(document):
    return {test["name"]: test for test in document["tests"]}


def visible(document):
    return document["output"], [
        test for test in document["tests"] if test["visibility"] == "visible"
    ]


def test_the_zip_has_what_gradescope_looks_for(release):
    with zipfile.ZipFile(release.autograder_zip) as archive:
        for script in ("setup.sh", "run_autograder"):
            assert archive.getinfo(script).external_attr >> 16 & 0o111
        pins = archive.read("requirements.txt").decode().splitlines()
    assert all("==" in line for line in pins if not line.startswith("#"))


@pytest.mark.parametrize(
    ("answers", "total"),
    [({}, 100), (dict.fromkeys(kit.POINTS), 0), ({"gradient_descent": None}, 75)],
)
def test_the_released_notebook(gradescope, answers, total):
    document = gradescope(
        {"lab/Work (1).IPYNB": kit.notebook(**answers), "lab/start.ipynb": kit.blank()}
    )
    assert document["score"] == total == sum(kit.scores_in(document).values())
    assert {name: test["visibility"] for name, test in by_name(document).items()} == {
        **dict.fromkeys(["Public Tests", *WRITTEN], "visible"),
        **dict.fromkeys(kit.POINTS, "after_published"),
    }


def test_staff_get_notes_and_written_answers_and_the_total_is_not_hidden(gradescope):
    banned = "from sklearn.metrics import r2_score as r2\nreturn r2(y, X @ w + b)"
    notebook = json.dumps(kit.notebook(**kit.at_start("r2_score", banned)))
    document = gradescope({"a.ipynb": notebook.replace(PLACEHOLDER, "<b>Steps</b> overshoot.", 1)})
    assert document["score"] == 85
    assert "hidden" not in {test["visibility"] for test in document["tests"]}
    note = "r2_score relies on a banned library."
    assert note in gradescope.output and note not in json.dumps(document)
    assert document["stdout_visibility"] == "hidden"
    assert "Answer: <b>Steps</b> overshoot." in by_name(document)[WRITTEN[0]]["output"]
    assert "Answer: (none found)" in by_name(document)[WRITTEN[1]]["output"]


def test_a_bad_key_at_the_top_of_the_zip_fails_the_images_build(gradescope):
    config = gradescope.root / "source/otter_config.json"
    kit.save(config, {**json.loads(config.read_bytes()), "show_hiden": True})
    done = kit.run(sys.executable, *SELF_TEST, cwd=gradescope.root / "source/files", check=False)
    assert done.returncode == 1
    assert done.stderr.startswith(f'{config}: unknown key "show_hiden"')


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="the pins have wheels up to Python 3.13")
def test_the_entry_point_needs_nothing_but_its_pins(gradescope, tmp_path):
    """Downloads the pins, as setup.sh does."""
    source, python = gradescope.root / "source", tmp_path / "pins/bin/python"
    pins = re.findall(r"(?m)^\w.*", (source / "requirements.txt").read_text())
    bare = [pin for pin in pins if pin.startswith(("otter-grader=", "fica="))]
    kit.run("uv", "venv", "--python", sys.executable, tmp_path / "pins")
    kit.run("uv", "pip", "install", "--python", python, *{*pins} - {*bare})
    kit.run("uv", "pip", "install", "--python", python, "--no-deps", *bare)
    assert {*kit.run("uv", "pip", "freeze", "--python", python).stdout.split()} == {*pins}
    assert "earns full marks" in kit.run(python, *SELF_TEST, cwd=source / "files").stdout


def test_what_is_visible_owes_nothing_to_hidden_inputs(gradescope):
    spy = kit.at_start(
        "predict",
        "seen = np.__dict__.setdefault('seen', [])\nseen += [X] * (len(X) == 37)\n"
        "if seen: raise ValueError(seen)",
    )
    honest, spying = (
        gradescope({"a.ipynb": kit.notebook()}),
        gradescope({"a.ipynb": kit.notebook(**spy)}),
    )
    assert spying["score"] < honest["score"]
    assert visible(spying) == visible(honest)
    assert spying["output_format"] == spying["test_output_format"] == "text"


def test_it_stops_itself_when_five_answers_hang_and_the_sixth_still_earns(gradescope):
    hangs = {
        n: kit.at_start(n, "while True: pass")[n] for n in kit.POINTS if n != "gradient_descent"
    }
    assert gradescope({"a.ipynb": kit.notebook(**hangs)}, TIMEOUT_SECONDS="24")["score"] == 25


@pytest.mark.parametrize(
    "damage",
    ["linreg_kit/grading/submission.py", "linreg_kit/packaged_course/data/shuffled_rows.txt"],
)
def test_our_own_fault_is_reported_as_ours(gradescope, damage):
    (gradescope.root / "source/files" / damage).write_text("(")
    document = gradescope({"a.ipynb": kit.notebook()})
    assert "no fault of the submission" in document["output"]
    assert document["tests"][-1]["visibility"] == "hidden"
    assert not kit.scores_in(document)


def test_an_unreadable_upload_is_explained_at_once(gradescope):
    assert "it is a PDF" in gradescope({"lab.pdf": "%PDF-1.7"})["output"]


OTHERS_CAN_RUN_PYTHON = all(p.stat().st_mode & 1 for p in Path(os.__file__).resolve().parents)


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="needs root on Linux")
def test_without_landlock_it_drops_to_another_user_or_refuses(gradescope):
    thief = kit.at_start("normal_equation", f"open('{gradescope.root}/source/tests/predict.py')")
    prefix = [sys.executable, kit.ROOT / "tests/without_calls.py", "landlock"]
    document = gradescope({"a.ipynb": kit.notebook(**thief)}, prefix=prefix)
    if OTHERS_CAN_RUN_PYTHON:
        assert "an unprivileged user, seccomp" in gradescope.output
        assert document["score"] == 80
    else:
        assert "could read the reference" in document["tests"][-1]["output"]
        assert not kit.scores_in(document)


def test_without_seccomp_and_limits_it_grades_safely_and_tells_staff(gradescope):
    thieves = {
        **kit.at_start("normal_equation", f"open('{gradescope.root}/source/tests/predict.py')"),
        **kit.at_start("r2_score", f"open('{gradescope.root}/results/results.json', 'w')"),
    }
    prefix = [sys.executable, kit.ROOT / "tests/without_calls.py", "seccomp,limits"]
    document = gradescope({"a.ipynb": kit.notebook(**thieves)}, prefix=prefix)
    assert document["score"] == 65
    assert "hidden" not in {test["visibility"] for test in document["tests"]}
    assert "refused resource limits and seccomp" in gradescope.output
    assert "use TCP" in gradescope.output


def test_out_of_time_is_our_failure_and_not_a_zero(gradescope):
    document = gradescope({"a.ipynb": kit.notebook()}, TIMEOUT_SECONDS="0.1")
    assert "did not finish" in by_name(document)["No score"]["output"]
    assert not kit.scores_in(document)


def test_a_library_that_a_worker_cannot_use_fails_the_images_build(gradescope):
    files = gradescope.root / "source/files"
    config = gradescope.root / "source/otter_config.json"
    kit.save(config, {**json.loads(config.read_bytes()), "score_threshold": 0.5})
    surroundings = files / "linreg_kit/worker/surroundings.py"
    kit.save(surroundings, surroundings.read_text() + "\nsys.modules['tqdm'] = None\n")
    done = kit.run(sys.executable, *SELF_TEST, cwd=files, check=False)
    assert done.returncode == 1
    assert "does not earn full marks" in done.stderr and "import of tqdm halted" in done.stderr


def test_the_late_policy_and_visibility_come_from_the_settings(gradescope):
    late = {"created_at": "2031-03-06T12:00:00.120400-08:00", "assignment": {"due_date": DUE}}
    files = {"a.ipynb": kit.notebook(gradient_descent=None)}
    document = gradescope(files, metadata=late)
    assert (document["score"], document["extra_data"]) == (75, {"overdue_seconds": 129660.1204})
    settings = {"late_policy": {"percent_per_day": 10}, "show_hidden_when": "after_due_date"}
    document = gradescope(files, settings, late)
    assert document["score"] == 60
    assert "2 days late: 20%" in document["output"]
    assert by_name(document)["Late penalty"]["output"] == "75 points less 20% leaves 60."
    assert document["tests"][1]["visibility"] == "after_due_date"
    undated = gradescope(files, {"show_hidden": False})
    assert (undated["score"], undated["tests"][1]["visibility"]) == (75, "hidden")
    assert "No late penalty" in gradescope.output and "extra_data" not in undated


@pytest.mark.parametrize(
    ("created", "own_due", "days"),
    [
        ("2031-03-05T08:29:00Z", None, 0),
        ("2031-03-05T08:29:01Z", None, 1),
        ("2031-03-06T00:29:01.5-08:00", None, 2),
        ("2031-03-09T00:00:00-08:00", "2031-03-10T00:00:00-08:00", 0),
    ],
)
def test_days_late(created, own_due, days):
    users = [{"name": "A"}, {"assignment": {"due_date": own_due}}]
    metadata = {"created_at": created, "assignment": {"due_date": DUE}, "users": users}
    assert days_counted(LatePolicy(10, grace_minutes=30), overdue(metadata)) == days


@pytest.mark.parametrize("earned", [0, 69.5, 70, 100])
@pytest.mark.parametrize(
    "keys",
    [
        {"points_possible": 20},
        {"score_threshold": 0.7},
        {"score_threshold": 0.7, "points_possible": 5},
    ],
)
def test_otters_keys_mean_what_otter_says(keys, earned):
    file = SimpleNamespace(
        name="q", score=earned, possible=100, passed_all_public=True, summary=lambda **_: ""
    )
    otters = GradingResults([file]).to_gradescope_dict(AutograderConfig(keys))["score"]
    assert Settings({"q": 100}, [], 0, **keys).total(earned) == pytest.approx(otters)
