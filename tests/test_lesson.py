"""The released notebook, in a real kernel."""

import ast
import json
import zipfile

import nbformat
import pytest

import kit
import linreg_kit
from in_a_kernel import NO_KIT, execute, shown
from linreg_kit.course.lesson import built_text, code_cells

NOT_UTF8 = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.fixture
def folder(release, tmp_path):
    """The release as students keep it: spaces in the path, and a second copy of the notebook."""
    folder = tmp_path / "week 3 lab"
    zipfile.ZipFile(release.student_zip).extractall(folder)
    (folder / "linear_regression.ipynb").rename(folder / "my answers.ipynb")
    kit.save(folder / "my answers-Copy1.ipynb", kit.blank())
    return folder


def check_of(notebook, name, kind="text/plain"):
    return shown(next(c for c in notebook.cells if c.source == f'grader.check("{name}")'), kind)


def pictures(notebook):
    outputs = [out for cell in notebook.cells for out in cell.get("outputs", ())]
    return sum("image/png" in out.get("data", {}) for out in outputs)


def test_the_blank_starter_waits_without_a_traceback(folder):
    notebook = execute(kit.notebook([NO_KIT], **dict.fromkeys(kit.POINTS)), folder, **NOT_UTF8)
    for name in kit.POINTS:
        assert f"`{name}` is not written yet" in check_of(notebook, name)
    guarded = [cell for cell in notebook.cells if "if ready(" in cell.source]
    assert len(guarded) > 10
    assert all(shown(cell).startswith("Waiting for ") for cell in guarded)


def test_the_solved_notebook_runs_and_its_animation_plays(release, folder, page):
    notebook = execute(release.solved_notebook.read_bytes(), folder, **NOT_UTF8)
    assert len(nbformat.writes(notebook)) < 500_000
    assert pictures(notebook) == 13
    assert shown(notebook.cells[-1]).count("Hidden checks remain") == 6
    face_off = shown(next(cell for cell in notebook.cells if "plots.face_off" in cell.source))
    assert face_off.count("0.585") == face_off.count("0.528") == 3

    player = next(cell for cell in notebook.cells if "animation.descent" in cell.source)
    # As in a notebook that Jupyter does not trust.
    page.set_content(shown(player, "text/html").partition("<script>")[0])
    assert page.evaluate("document.images[0].naturalWidth") > 400
    page.clock.install()
    page.set_content(shown(player, "text/html"))
    start = page.get_attribute(".fit", "points")
    page.get_by_role("button", name="Play").click()
    page.clock.run_for(10_000)
    assert page.inner_text("p").startswith("step 60: slope 2.")
    assert page.get_attribute(".fit", "points") != start
    page.get_by_role("button", name="Reset").click()
    assert page.inner_text("p").startswith("step 0: slope 0.00, intercept 0.00, MSE")


def test_a_failing_check_shows_the_students_line_and_not_the_graders(folder):
    rude = "def mse_loss(X, y, w, b):\n    n = 3\n    raise ValueError('<b>no</b>')"
    content = kit.notebook(mse_loss=rude, **kit.sample("ne-ridge-one"))
    sources = ["".join(cell["source"]) for cell in content["cells"]]
    del content["cells"][sources.index('grader.check("normal_equation")') + 1 :]
    notebook = execute(content, folder)
    assert "line 3: <b>no</b>" in check_of(notebook, "mse_loss")
    assert "cell In[" in check_of(notebook, "mse_loss")
    assert "&lt;b&gt;" in check_of(notebook, "mse_loss", "text/html")
    assert "Error at line" not in check_of(notebook, "mse_loss", "text/html")
    assert "Fix `mse_loss` first" in check_of(notebook, "r2_score")
    assert "diagonal" in check_of(notebook, "normal_equation")


def bound(node):
    """Return the global names that a statement binds."""
    if isinstance(node, ast.FunctionDef):
        return {node.name}
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return {node.id}
    children = () if isinstance(node, ast.comprehension) else ast.iter_child_nodes(node)
    return set().union(*map(bound, children))


def test_the_lesson_binds_only_its_data_and_pictures_bind_nothing_that_is_used_later():
    cells = code_cells(built_text(kit.COURSE))[2:]
    names = {
        cell: {n for n in bound(ast.parse(cell)) if not n.startswith("show_")} for cell in cells
    }
    assert not [cell for cell in cells if names[cell] and ("plots." in cell or "ready(" in cell)]
    data = {
        n for n in set().union(*names.values()) if not n.startswith(("X_", "y_", "Z_", "train_"))
    }
    assert data == {*kit.POINTS, "gd_step", "housing"}


@pytest.mark.parametrize("slope", [-3, 0.5, 3, 10])
def test_the_first_picture_holds_its_squares(slope, monkeypatch):
    import matplotlib.pyplot as plt

    monkeypatch.setattr(plt, "show", lambda: None)
    with kit.COURSE.importable():
        from linreg_lab import datasets, plots
    X, y = datasets.three_houses()
    plots.squared_gaps(X[:, 0], y, slope, 4.5)
    plt.gcf().canvas.draw()
    frame = plt.gca().get_window_extent().padded(1)
    for square in (patch.get_window_extent() for patch in plt.gca().patches):
        assert frame.count_contains(square.corners()) == 4
        assert abs(square.width) == pytest.approx(abs(square.height))
    plt.close()


COLAB_STAND_IN = """
import subprocess, sys, types
colab = sys.modules["google.colab"] = types.ModuleType("google.colab")
sys.modules.setdefault("google", types.ModuleType("google"))
colab.files = types.SimpleNamespace(upload=lambda: {{"student (1).zip": open({upload!r}, "rb").read()}})
real_run, installs = subprocess.run, []
def run(command, **options):
    if "pip" not in command:
        return real_run(command, **options)
    installs.append(command)
    if len(installs) == 1:
        colab.files.upload = None
        raise KeyboardInterrupt
    print(*command[1:])
subprocess.run = run
"""


@pytest.mark.parametrize("by_url", [True, False])
def test_the_colab_cell_fetches_the_release_and_survives_an_interrupt(
    release, course, tmp_path, by_url
):
    starter = release.notebook
    if by_url:
        course.configure(release_url=release.student_zip.as_uri())
        starter = linreg_kit.build(course=course.root, run_notebooks=False).notebook
    code = [
        "".join(c["source"])
        for c in json.loads(starter.read_bytes())["cells"]
        if c["cell_type"] == "code"
    ]
    stand_in = COLAB_STAND_IN.format(upload="" if by_url else str(release.student_zip))
    (tmp_path / "content").mkdir()
    cells = stand_in, code[0], *code[:2], kit.SOLUTIONS["predict"], 'grader.check("predict")'
    content = kit.bare(*cells)
    content["cells"][1]["metadata"]["tags"] = ["raises-exception"]
    mine = kit.save(tmp_path / "content" / starter.name, kit.notebook())
    notebook = execute(content, tmp_path / "content")
    assert notebook.cells[1].outputs[-1].ename == "KeyboardInterrupt"
    assert json.loads(mine.read_bytes()) == kit.notebook()
    assert "pip install --quiet otter-grader==7.0.0" in shown(notebook.cells[2])
    assert "predict passed" in check_of(notebook, "predict")
