"""An instructor changes the course, and never the package."""

import json
import re
import shutil
import sys
import sysconfig
import venv

import pytest

import kit
import linreg_kit
from linreg_kit import KitError
from linreg_kit.course.folder import open_course
from linreg_kit.course.trees import read_tree


def block_after(label):
    """Return the fenced block that follows `label` in the manual."""
    manual = (kit.ROOT / "docs/changing.md").read_text(encoding="utf-8")
    return re.search(r"(?ms)^(`{3,})\w*\n(.*?)^\1$", manual.split(label, 1)[1])[2]


def install(source, folder):
    """Install the kit alone into a new environment that borrows this one's other packages."""
    venv.create(folder)
    kit.run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        folder / "bin/python",
        "install",
        "--no-deps",
        source,
    )
    (packages,) = folder.glob("lib/python*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin/linreg-kit", packages / "linreg_kit"


@pytest.fixture
def checkout(tmp_path):
    """A repository of the working tree as it stands, committed or not."""
    ignored = shutil.ignore_patterns(".*", "__pycache__", "assignment", "demo", "dist")
    root = shutil.copytree(kit.ROOT, tmp_path / "checkout", ignore=ignored)
    for command in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=t", "-c", "user.email=t@example.edu", "commit", "-m", "t"],
    ):
        kit.run("git", *command, cwd=root)
    return root


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_demo_works_when_installed_from_a_git_url(checkout, tmp_path):
    command, _ = install(f"git+{checkout.as_uri()}", tmp_path / "env")
    shutil.rmtree(checkout)
    assert "the packaged course" in kit.run(command, "demo", cwd=tmp_path).stdout
    rows = kit.read_csv(tmp_path / "demo/graded/grades.csv")
    assert {row["status"] for row in rows} == {"graded", "unreadable", "missing"}
    assert len({row["total"] for row in rows}) > 5
    assert "sample class" in (tmp_path / "demo/graded/report.html").read_text(encoding="utf-8")
    assert (tmp_path / "demo/graded/upload.csv").exists()


def test_the_manuals_walk_from_a_wheel(tmp_path):
    """One course takes both of the manual's recipes: another data set, and a new question."""
    kit.run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, kit.ROOT)
    command, package = install(next(tmp_path.glob("*.whl")), tmp_path / "env")
    untouched, root = read_tree(package), tmp_path / "my-course"
    kit.run(command, "init", root)
    assert "already exists" in kit.run(command, "init", root, check=False).stderr

    kit.run("sh", "-ec", block_after("**1. Put the table"), cwd=root)
    datasets = root / "autograder/student/linreg_lab/datasets.py"
    first_block = re.search(r"(?ms)^NAME = .*?\n$", datasets.read_text())[0]
    kit.save(datasets, datasets.read_text().replace(first_block, block_after("**2. Describe it")))

    settings = json.loads((root / "otter_config.json").read_bytes())
    kit.save(
        root / "otter_config.json", settings | json.loads("{" + block_after("**4. List it") + "}")
    )
    with (root / "solutions/reference.py").open("a") as reference:
        reference.write("\n\n" + block_after("**1. Add the answer"))
    kit.save(root / "autograder/tests/max_error.py", block_after("**2. Add its test file"))
    lesson = (root / "solutions/lesson.md").read_text(encoding="utf-8")
    section = block_after("**3. Add a lesson section")
    kit.save(root / "solutions/lesson.md", lesson.replace("## Hand in", f"{section}\n## Hand in"))
    printed = kit.run(command, "build", cwd=root).stdout
    assert str(root) in printed
    assert re.search(
        r"still speak of California housing.*\n  line \d+: What is a Californian", printed
    )

    solved = (root / "solutions/linear_regression.ipynb").read_text(encoding="utf-8")
    assert not re.search("(?i)californ|census|MedInc|bedroom|Population", solved)
    kit.save(tmp_path / "class/di.ipynb", solved)
    slipped = solved.replace("return X @ w + b", "return X @ w")
    peek = f"open({str(package / 'packaged_course/solutions/reference.py')!r})"
    kit.save(tmp_path / "class/ana.ipynb", slipped)
    kit.save(tmp_path / "class/bo.ipynb", solved.replace("np.max(np.abs(", "np.max(("))
    kit.save(tmp_path / "class/cy.ipynb", solved.replace("return X @ w + b", f"return {peek}"))
    kit.run(command, "grade", tmp_path / "class", "--out", "graded", cwd=root)
    ana, bo, cy, di = (
        json.loads(p.read_bytes()) for p in sorted((root / "graded/results").iterdir())
    )
    stock = kit.otter_run(root / "release/autograder.zip", solved, tmp_path / "stock-solved")
    assert di["score"] == sum(kit.scores_in(stock).values()) == 115
    assert (ana["score"], bo["tests"][-1]["extra_data"]["mistake"]) == (100, "sign-ignored")
    assert cy["tests"][1]["extra_data"]["mistake"] == "not-allowed"
    stock = kit.otter_run(root / "release/autograder.zip", slipped, tmp_path / "stock")
    assert kit.scores_in(stock) == pytest.approx(kit.scores_in(ana))
    assert "scikit-learn on diabetes progression" in json.dumps(stock)
    assert "California" not in json.dumps([stock, ana, di])
    assert read_tree(package) == untouched

    script = block_after("## The Python API").replace("submissions.zip", "../class")
    # The command has just run these notebooks in a kernel.
    kit.save(root / "api.py", script.replace("build(", "build(run_notebooks=False, "))
    assert "ana" in kit.run(command.with_name("python"), "api.py", cwd=root).stdout


def test_a_notebook_handed_out_earlier_grades_under_new_prose_and_points(course, tmp_path):
    course.configure(
        title="Week 3",
        written={"1": 1, "3": 2.5},
        questions={**kit.POINTS, "gradient_descent": 40},
        points_possible=23,
    )
    course.replace("solutions/lesson.md", "What is a Californian house worth?", "Welcome.")
    text = linreg_kit.build(course=course.root, run_notebooks=False).notebook.read_text(
        encoding="utf-8"
    )
    assert all(words in text for words in ("# Week 3", "Welcome.", "Walk downhill (40 points)"))
    assert all(
        words in text
        for words in ("add 3.5 to", "; 1 point.)", "three sentences.)", "; 2.5 points.)")
    )
    old = kit.save(tmp_path / "ana.ipynb", kit.notebook(gradient_descent=None))
    (result,) = linreg_kit.grade(old, tmp_path / "out", course=course.root).results
    assert (result.questions[-1].possible, result.total) == (40, 15)
    assert "75 points count as 15" in result.adjustments["Scaling"]
    assert "Week 3" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_a_question_that_is_left_out_is_gone_from_the_release(course, tmp_path):
    linreg_kit.build(course=course.root, run_notebooks=False)
    course.configure(questions={name: 1 for name in kit.POINTS if name != "normal_equation"})
    text = linreg_kit.build(course=course.root, run_notebooks=False).notebook.read_text(
        encoding="utf-8"
    )
    assert "normal_equation" not in text
    assert not (course.root / "assignment/tests/normal_equation.py").exists()


def test_leaving_out_a_question_that_others_build_on(course, tmp_path):
    course.configure(questions={name: 1 for name in kit.POINTS if name != "predict"})
    release = linreg_kit.build(course=course.root, run_notebooks=False)
    assert "def predict" not in release.notebook.read_text(encoding="utf-8")
    assert linreg_kit.grade(release.solved_notebook, course=course.root).results[0].total == 5
    earlier = kit.save(tmp_path / "a.ipynb", kit.notebook(**kit.sample("predict-no-bias")))
    assert linreg_kit.grade(earlier, course=course.root).results[0].total == 5


def test_init_draws_a_seed_and_an_id(tmp_path):
    one, other = (linreg_kit.init(tmp_path / term / "week 3").settings for term in "ab")
    assert len({one.hidden_seed, other.hidden_seed, kit.COURSE.settings.hidden_seed}) == 3
    assert len({one.course_id, other.course_id, kit.COURSE.settings.course_id}) == 3


def test_another_courses_notebook_is_reviewed_and_its_class_is_refused(tmp_path):
    ours = kit.notebook()
    assert ours["metadata"]["linreg_kit"] == {"course": kit.COURSE.settings.course_id}
    stray = ours | {"metadata": {"linreg_kit": {"course": "stats-2"}}}
    for name, content in {"ana": ours, "bo": ours | {"metadata": {}}, "cy": stray}.items():
        kit.save(tmp_path / f"class/{name}.ipynb", content)
    results = linreg_kit.grade(tmp_path / "class", tmp_path / "out", course=kit.ROOT).results
    assert [(r.status, r.total) for r in results] == [
        ("graded", 100),
        ("graded", 100),
        ("review", 100),
    ]
    assert "'stats-2'" in results[2].notes

    before = read_tree(tmp_path / "out")
    kit.save(tmp_path / "class/bo.ipynb", stray)
    with pytest.raises(KitError, match="2 of 3 submissions come from another course, 'stats-2'"):
        linreg_kit.grade(tmp_path / "class", tmp_path / "out", course=kit.ROOT)
    assert read_tree(tmp_path / "out") == before


BARE_TEST = """
from otter.test_files import test_case
import reference
from linreg_kit.checks.question import Call, Question

OK_FORMAT, name = False, "double"
question = Question(reference.double, examples=[Call("two", (2.0,))])
public = test_case(points=0)(lambda env: question.check_examples(env))
hidden = test_case(hidden=True)(lambda env: question.check(env, [Call("three", (3.0,))]))
"""


def test_a_course_needs_no_data_figures_or_support_and_names_its_notebook(tmp_path):
    settings = {"questions": {"double": 4}, "banned_libraries": [], "hidden_seed": 1}
    kit.save(tmp_path / "otter_config.json", settings | {"notebook": "week 1.ipynb"})
    kit.save(tmp_path / "solutions/reference.py", "def double(x):\n    return 2 * x\n")
    kit.save(tmp_path / "solutions/lesson.md", '```python\n<< stub("double") >>\n```\n')
    kit.save(tmp_path / "autograder/tests/double.py", BARE_TEST)
    release = linreg_kit.build(course=tmp_path, run_notebooks=False)
    assert [path.name for path in tmp_path.glob("*/*.ipynb")] == ["week 1.ipynb"] * 2
    assert linreg_kit.grade(release.solved_notebook, course=tmp_path).results[0].total == 4


def test_the_seed_changes_the_hidden_inputs_only(course):
    def first_inputs():
        with open_course(course.root).importable():
            import inputs
        return [calls[1].args[0].tolist() for calls in (inputs.EXAMPLES, inputs.ORDINARY)]

    before = first_inputs()
    course.configure(hidden_seed=1)
    assert [old == new for old, new in zip(before, first_inputs())] == [True, False]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"show_hiden": True}, 'Did you mean "show_hidden"'),
        ({"seed": 1}, 'Did you mean "hidden_seed"'),
        ({"cpu_seconds": 1}, 'Did you mean "limits.cpu_seconds"'),
        ({"limits": {"memory": 1}}, 'Did you mean "memory_mb"'),
        ({"limits": {"cpu_seconds": 0}}, "limits.cpu_seconds must be a number from 0.1 to 3600"),
        ({"score_threshold": 70}, "from 0 to 1"),
        ({"questions": {"predict": "ten"}}, "number from 0.01"),
        ({"questions": {"predikt": 1}}, 'Did you mean "predict"'),
        ({"show_hidden_when": "later"}, "after_due_date"),
        ({"show_hidden": "yes"}, "true or false"),
        ({"notebook": "../lab.ipynb"}, "plain file name"),
        ({"written": {"1": -2}}, "number from 0.01"),
        ({"banned_libraries": ["a b"]}, "banned_libraries"),
    ],
)
def test_a_bad_setting_stops_with_the_way_forward(course, change, message):
    course.configure(**change)
    with pytest.raises(KitError, match=message):
        open_course(course.root)
